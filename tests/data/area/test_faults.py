"""What services do wrong, and what an interruption leaves."""

import logging
import os
import threading
import time
from contextlib import suppress
from email.utils import formatdate
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from tests.data.area.pairs import assert_masks_match_pictures, contents, read_pairs
from tests.servers import maps
from tests.servers.loopback import Reply
from tests.servers.town import bbox

from roadseg.data.area import overpass as overpass_client
from roadseg.data.area import pacing, pictures
from roadseg.data.area.fetching import fetch_imagery, fetch_pairs
from roadseg.data.area.pacing import Pacer, retry_after_s
from roadseg.errors import InputError, RoadsegError, TransientError
from roadseg.settings.area import IMAGERY_KEY

pytest_plugins = ["tests.servers.gcs"]

NOISE = np.random.default_rng(0).integers(30, 220, (128, 128, 3), np.uint8)
JPEG = maps.picture(NOISE, "JPEG").body
REMARK = 'runtime error: Query timed out in "query" at line 1 after 76 seconds.'
PASSING_FAULTS = {
    "429": Reply(b"Slow down", 429),
    "502": Reply(b"<html>Bad Gateway</html>", 502),
    "picture with status 500": Reply(JPEG, 500),
    "transfer cut short": Reply(JPEG, cut_short=True),
    "half a JPEG": Reply(JPEG[:3000]),
    "empty": Reply(),
    "JSON error": Reply(b'{"error":{"code":500,"message":"Error exporting image"}}'),
    "XML error": Reply(b"<ServiceExceptionReport/>"),
    "wrong size": maps.picture(NOISE[:100, :100]),
    "bad gzip": Reply(b"not gzip", headers={"Content-Encoding": "gzip"}),
}


@pytest.fixture
def clock(monkeypatch):
    """The pacers' time, which a wait moves on at once."""
    clock = SimpleNamespace(now=0.0)

    def sleep(_, seconds):
        clock.now += seconds

    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(Pacer, "sleep", sleep)
    return clock


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_a_passing_fault_leaves_no_trace(fault, settings, naip, overpass, clock, tmp_path):
    for server in (naip, overpass):
        server.faults.extend([PASSING_FAULTS[fault]] * 2)
    fetch_pairs(settings(count=1), tmp_path, tmp_path / "cache")
    assert_masks_match_pictures(tmp_path, 1)
    assert (len(naip.calls), len(overpass.calls), len(contents(tmp_path / "cache"))) == (3, 3, 2)


def test_an_overpass_remark_fails_but_an_empty_result_is_road_free(settings, naip, overpass, tmp_path):
    overpass.faults.extend([maps.overpass_reply([], remark=REMARK)] * 3 + [maps.overpass_reply([])])
    with pytest.raises(RoadsegError, match=r"3 tries.*Query timed out"):
        fetch_pairs(settings(), tmp_path, tmp_path / "cache")
    assert not contents(tmp_path) and not naip.calls
    fetch_pairs(settings(), tmp_path, tmp_path / "cache")
    assert [mask.any() for _, _, mask in read_pairs(tmp_path)] == [False] * 4


def test_a_wms_error_is_quoted(settings, serve, town, tmp_path):
    with pytest.raises(RoadsegError, match="LayerNotDefined"):
        fetch_pairs(settings(url=f"{serve(maps.wms, town).url}/wms?LAYERS=typo"), tmp_path, None)


def test_retry_after_holds_back_every_thread(settings, naip, tmp_path):
    assert retry_after_s(formatdate(time.time() + 100, usegmt=True)) == pytest.approx(100, abs=10)
    assert retry_after_s("soon") == 0
    naip.faults.append(Reply(b"", 429, {"Retry-After": "1"}))
    start = time.monotonic()
    fetch_pairs(settings(count=1), tmp_path, None)
    assert time.monotonic() - start >= 1
    naip.faults.append(Reply(b"", 503, {"Retry-After": "86400"}))
    with pytest.raises(RoadsegError, match="wait of 86400 s"):
        fetch_pairs(settings(count=1), tmp_path, None)


def test_overpass_gets_half_a_minute_after_each_429(settings, overpass, clock, tmp_path):
    asked_s = []
    overpass.faults.extend([lambda _: (asked_s.append(clock.now), Reply(b"rate_limited", 429))[1]] * 3)
    with pytest.raises(TransientError, match="status 429"):
        fetch_pairs(settings(), tmp_path, None)
    assert np.diff([*asked_s, clock.now]) == pytest.approx([30, 30, 30], abs=0.1)


def test_overpass_gets_one_query_at_a_time(settings, overpass, monkeypatch, tmp_path):
    monkeypatch.setattr(overpass_client, "CELLS_PER_QUERY", 1)
    two_at_once = threading.Barrier(2, timeout=0.5)

    def wait_for_another(call):
        with suppress(threading.BrokenBarrierError):
            two_at_once.wait()
        return overpass.answer(call)

    overpass.faults.extend([wait_for_another] * 2)
    fetch_pairs(settings(), tmp_path, None)
    assert len(overpass.calls) == 4 and two_at_once.broken


@pytest.mark.parametrize(("days", "new_roads", "new_imagery"), [(2, 0, 0), (10, 1, 0), (400, 1, 4)])
def test_old_replies_are_asked_for_again_but_only_once(
    days, new_roads, new_imagery, settings, naip, overpass, tmp_path
):
    cache = tmp_path / "cache"
    overpass.faults.append(maps.overpass_reply([]))
    fetch_pairs(settings(), tmp_path / "before the roads were mapped", cache)
    for name in contents(cache):
        os.utime(cache / name, (time.time() - days * 86400,) * 2)
    for _ in range(2):
        fetch_pairs(settings(), tmp_path / "now", cache)
    assert [mask.any() for _, _, mask in read_pairs(tmp_path / "now")] == [bool(new_roads)] * 4
    assert (len(overpass.calls), len(naip.calls)) == (1 + new_roads, 4 + new_imagery)


def test_requests_keep_to_the_rate():
    pacer, start = Pacer(100, threading.Event()), time.monotonic()
    threads = [threading.Thread(target=pacer.wait_turn) for _ in range(11)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert time.monotonic() - start >= 0.1


def test_requests_run_side_by_side(settings, naip, tmp_path):
    all_four = threading.Barrier(4, timeout=30)
    naip.faults.extend([lambda call: (all_four.wait(), naip.answer(call))[1]] * 4)
    fetch_pairs(settings(concurrency=4, retries=0), tmp_path, None)
    assert_masks_match_pictures(tmp_path, 4)


def test_a_rerun_pays_for_nothing_twice_and_gives_the_undisturbed_result(settings, naip, overpass, tmp_path):
    area = settings(count=8, concurrency=3)
    naip.faults.extend([None] * 4 + [Reply(b"Quota", 403)])
    with pytest.raises(InputError, match="403"):
        fetch_pairs(area, tmp_path / "broken", tmp_path / "cache")
    fetch_pairs(area, tmp_path / "resumed", tmp_path / "cache")
    assert (len(naip.calls), len(overpass.calls)) == (8 + 1, 1)
    for name in contents(tmp_path / "cache"):
        (tmp_path / "cache" / name).write_bytes(b"damaged")
    fetch_pairs(area, tmp_path / "fresh", tmp_path / "cache")
    assert contents(tmp_path / "resumed") == contents(tmp_path / "fresh")


def test_a_cache_in_a_bucket_serves_the_next_fetch(settings, naip, overpass, gcs, tmp_path):
    for name in ("first", "second"):
        fetch_pairs(settings(), tmp_path / name, f"{gcs.root}/cache")
    assert (len(naip.calls), len(overpass.calls)) == (4, 1)
    assert_masks_match_pictures(tmp_path / "second", 4)


def test_blank_pictures_are_replaced_and_transparency_is_marked(settings, naip, tmp_path):
    left_half = np.broadcast_to(np.arange(128)[:, None] < 64, (128, 128, 1))
    half_transparent = np.dstack([NOISE, left_half * np.uint8(255)])
    black_edge = maps.picture(NOISE * left_half, "JPEG")
    naip.faults.extend(
        [maps.placeholder(128), black_edge, maps.picture(half_transparent), maps.picture(NOISE)]
    )
    fetched = fetch_pairs(settings(count=2, concurrency=1), tmp_path, None)
    assert fetched.dropped == {"no imagery": 1, "partly blank": 1}
    pairs = sorted(read_pairs(tmp_path), key=lambda pair: pair[1].sum())
    assert (pairs[0][0] == NOISE * left_half).all() and (pairs[0][1] == left_half[..., 0]).all()
    assert (pairs[1][0] == NOISE).all() and pairs[1][1].all()


def test_real_imagery_is_not_taken_for_a_placeholder(real_data):
    paths = sorted((real_data / "additional" / "images").iterdir())
    real = [np.asarray(Image.open(path).convert("RGBA")) for path in paths]
    assert all(pictures.without_placeholder(picture) is picture for picture in real)
    assert sum(map(pictures.is_partly_blank, real)) <= len(real) // 50


def test_samples_with_too_little_road_cost_no_imagery(settings, naip, tmp_path):
    fetched = fetch_pairs(settings(count=None, min_road_share=0.2), tmp_path, None)
    shares = [mask.mean() for _, _, mask in read_pairs(tmp_path)]
    assert fetched.dropped["too little road"] > 0 and min(shares) >= 0.2 and len(naip.calls) == len(shares)


@pytest.mark.parametrize("fetch", [fetch_pairs, fetch_imagery])
def test_an_area_that_the_source_lacks_is_refused(fetch, settings, serve, town, tmp_path):
    area = settings(bbox=bbox(1000, 0, 1200, 200), url=serve(maps.xyz, town).url + "/{z}/{x}/{y}")
    with pytest.raises(InputError, match="covers the area"):
        fetch(area, tmp_path, None)


def test_a_cog_server_that_fails_is_reported(settings, serve, town, tmp_path):
    content = town.save(tmp_path / "town.tif").read_bytes()
    server = serve(maps.static_file, content)
    area = settings(url=f"{server.url}/town.tif", concurrency=1)
    server.faults.append(Reply(content))
    with pytest.raises(InputError, match="Download it"):
        fetch_pairs(area, tmp_path, None)
    server.faults.extend([None, None] + [Reply(b"Busy", 503)] * 3)
    with pytest.raises(TransientError, match="status 503"):
        fetch_pairs(area, tmp_path, None)


@pytest.mark.parametrize("path", ["/{key}/{z}/{x}/{y}", "/wms?LAYERS=ortho&token={key}", "/a.tif?sig={key}"])
def test_a_key_in_an_address_is_sent_but_never_shown(path, settings, serve, monkeypatch, caplog, tmp_path):
    caplog.set_level(logging.DEBUG)
    server = serve(lambda call: Reply(f"Unknown: {call.target}".encode(), 401))
    with pytest.raises(InputError, match=f"{IMAGERY_KEY} is not set"):
        fetch_pairs(settings(url=server.url + path), tmp_path, None)
    monkeypatch.setenv(IMAGERY_KEY, "hunter2")
    with pytest.raises(InputError, match=r"401.*\*\*\*") as refusal:
        fetch_pairs(settings(url=server.url + path), tmp_path, None)
    assert "hunter2" in server.calls[0].target and "hunter2" not in caplog.text + str(refusal.value)
