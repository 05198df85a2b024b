"""The stages on a bucket that misbehaves, and under kills. benchmarks/faults.py does the long version."""

import signal
import sys

import pytest
from benchmarks.faults import STAGES, Stage, command, result
from tests.local.commands import in_process

from roadseg import storage
from roadseg.data.demo_scenes import write_scenes

pytest_plugins = ["tests.servers.gcs"]

SINGLE_STAGES = [stage for stage in STAGES if stage != "run"]


@pytest.fixture(scope="module")
def on_disk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    write_scenes(folder, pairs=6, test_images=1, seed=0)
    for stage in SINGLE_STAGES:
        in_process(command(stage, folder, folder / stage))
    return folder


@pytest.fixture
def bucket(gcs, on_disk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in storage.list_files(on_disk):
        if name.startswith(("training/", "test/")):
            storage.put_file(on_disk / name, f"{gcs.root}/{name}")
    gcs.page_size = 7
    return gcs


def test_every_stage_gives_the_local_result_on_a_flaky_bucket(bucket, on_disk, tmp_path):
    for stage in SINGLE_STAGES:
        for fault, method in [(429, "POST"), (503, "GET"), ("lost", "POST"), ("cut", "GET")]:
            bucket.fail(fault, times=2, method=method)
        out = f"{bucket.root}/{stage}"
        in_process(command(stage, bucket.root, out))
        assert result(stage, out) == result(stage, on_disk / stage), stage
    assert not any(fault.times for fault in bucket.faults)
    assert not list(tmp_path.iterdir())


def test_a_run_goes_from_bucket_to_bucket(bucket, on_disk, tmp_path):
    out = f"{bucket.root}/run"
    in_process(command("run", bucket.root, out))
    in_process(["predict", "--model", out, "--images", f"{bucket.root}/test", "--out", "again"])
    assert storage.read_bytes(f"{out}/submission.csv") == (on_disk / "assemble/submission.csv").read_bytes()
    assert storage.file_digests("again/maps") == storage.file_digests(f"{out}/predictions/maps")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["again", "cache"]


@pytest.mark.skipif(sys.platform != "linux", reason="looks for left processes in /proc")
@pytest.mark.parametrize(
    ("name", "fault", "earlier"),
    [
        ("fetch", signal.SIGKILL, True),
        ("ensemble", signal.SIGINT, False),
        ("predict", signal.SIGKILL, False),
        ("augment", None, False),
    ],
)
def test_a_stopped_stage_is_made_up_for(on_disk, tmp_path, name, fault, earlier):
    assert Stage(name, on_disk).trial(tmp_path, fault, share=0, earlier=earlier) == []
