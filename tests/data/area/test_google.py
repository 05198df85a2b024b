import logging
import traceback

import numpy as np
import pytest
from tests.data.area.pairs import assert_masks_match_pictures, contents, read
from tests.servers import maps
from tests.servers.loopback import Reply
from tests.servers.town import bbox

from roadseg.data.area.fetching import fetch_imagery, fetch_pairs, plan
from roadseg.data.area.google import cost_usd, sign
from roadseg.errors import InputError, RoadsegError
from roadseg.settings.area import GOOGLE_KEY, GOOGLE_SIGNING_SECRET


@pytest.fixture
def server(serve, town):
    return serve(maps.static_map, town)


@pytest.fixture
def google(settings, server):
    values = {"source": "google", "url": f"{server.url}/maps/api/staticmap", "google_licence": True}
    return lambda **changes: settings(**values | changes)


def test_the_published_signature():
    signed = "/maps/api/geocode/json?address=New+York&client=clientID"
    assert sign(signed, "vNIXE0xscrmjlyV-12Nj_BvUPaw=") == "chaRF2hTJKOScPr-RQCEhZbSzIE="


# At 0.64 m, just short of the next zoom level, a sample needs the largest picture that Google sends.
@pytest.mark.parametrize(("tile_px", "resolution_m", "count"), [(128, 0.5, 4), (400, 0.645, 1)])
def test_signed_pairs_without_the_logo(tile_px, resolution_m, count, google, server, overpass, tmp_path):
    fetched = fetch_pairs(google(tile_px=tile_px, resolution_m=resolution_m, count=count), tmp_path, None)
    assert_masks_match_pictures(tmp_path, count)
    assert len(server.calls) == 2 * count and all("signature" in call.query for call in server.calls)
    assert len(fetched.credits) == 1 and not overpass.calls


def test_a_whole_area_has_no_logo(google, tmp_path):
    fetch_imagery(google(bbox=bbox(50, 50, 300, 300)), tmp_path, None)
    pixels, valid = read(tmp_path / "area.tif")
    assert valid.all() and pixels[..., 2].max() < 150


def test_nothing_is_sent_without_a_licence_a_key_and_a_sound_secret(google, server, monkeypatch, tmp_path):
    with pytest.raises(InputError, match="google_licence"):
        fetch_pairs(google(google_licence=False), tmp_path, None)
    monkeypatch.setenv(GOOGLE_SIGNING_SECRET, "not base64!")
    with pytest.raises(InputError, match=GOOGLE_SIGNING_SECRET):
        fetch_pairs(google(), tmp_path, None)
    monkeypatch.delenv(GOOGLE_KEY)
    with pytest.raises(InputError, match=GOOGLE_KEY):
        fetch_pairs(google(), tmp_path, None)
    assert not server.calls


def test_a_dry_run_counts_and_prices_without_a_call(google, server, monkeypatch):
    monkeypatch.delenv(GOOGLE_KEY)
    text = plan(google(bbox=None, cities="paper", count=6000, tile_px=400), whole=False)
    assert "requests (google): 12,000" in text and "USD 24.00, or USD 4.00" in text
    assert not server.calls
    assert cost_usd(100_000, 0) == 180 and cost_usd(200_000, 0) == 340


@pytest.mark.parametrize("fault", ["warning", "error picture", "full-size error picture", "unstyled"])
def test_a_bad_picture_with_status_200_fails_and_is_not_kept(fault, google, server, town, tmp_path):
    def answer(call):
        if fault == "unstyled":
            call.target = call.target.partition("&style=")[0] + f"&key={maps.GOOGLE_KEY}"
        good = maps.static_map(town, call)
        return {
            "warning": Reply(good.body, headers={"X-Staticmap-API-Warning": "Error geocoding: center"}),
            "error picture": maps.picture(np.zeros((100, 100, 3), np.uint8)),
            "full-size error picture": maps.placeholder(int(call.query["size"][0].partition("x")[0])),
            "unstyled": good,
        }[fault]

    server.answer = answer
    with pytest.raises(RoadsegError, match="no usable reply in 3 tries: a picture"):
        fetch_pairs(google(count=1), tmp_path, tmp_path / "cache")
    assert not contents(tmp_path)


def test_ground_without_imagery_is_dropped(google, tmp_path):
    fetched = fetch_pairs(google(bbox=bbox(200, 100, 660, 170), count=None), tmp_path, None)
    assert fetched.dropped == {"partly blank": 1, "no imagery": 3}
    assert_masks_match_pictures(tmp_path, 3)


def test_the_key_is_in_no_log_error_or_file(google, server, monkeypatch, caplog, tmp_path):
    caplog.set_level(logging.DEBUG)
    server.faults.append(lambda call: Reply(call.target.encode(), 500, {"Location": call.target}))
    fetch_pairs(google(count=1), tmp_path, tmp_path / "cache")
    paid = len(server.calls)
    monkeypatch.setenv(GOOGLE_KEY, "made-up/second key")
    fetch_pairs(google(count=1), tmp_path, tmp_path / "cache")
    assert len(server.calls) == paid
    with pytest.raises(InputError, match=r"status 403.*billing") as refusal:
        fetch_pairs(google(count=1), tmp_path, None)
    assert len(server.calls) == paid + 1
    shown = caplog.text + "".join(traceback.format_exception(refusal.value)) + repr(contents(tmp_path))
    assert "key=***" in caplog.text and "key=made-up" not in shown and maps.GOOGLE_KEY not in shown
    assert maps.GOOGLE_SECRET not in shown and server.calls[0].query["signature"][0] not in shown
