"""What a component does in a pod, where no command watches over it."""

import subprocess
import sys
from time import gmtime
from types import SimpleNamespace

import pytest
from kfp.dsl import Dataset

from roadseg import storage
from roadseg.errors import InputError
from roadseg.settings.loading import load_settings
from roadseg.stages.job import Job
from roadseg_pipelines import step as module
from roadseg_pipelines.cluster.causes import cause_in
from roadseg_pipelines.pipeline_root import join_generation

pytest_plugins = ["tests.servers.gcs"]

FAILING = """
import sys
from pathlib import Path
from roadseg import errors
from roadseg_pipelines import step

step.PAUSES_S = (0, 0)
with step.step("train", '{"member": 1}'):
    with Path(sys.argv[1]).open("a") as attempts:
        attempts.write("x")
        if attempts.tell() <= int(sys.argv[3]):
            raise getattr(errors, sys.argv[2])("It failed.")
"""


@pytest.mark.parametrize(
    ("error", "faults", "attempts", "status"),
    [
        ("TransientError", 2, 3, 0),
        ("TransientError", 9, 3, 1),
        ("RoadsegError", 9, 1, 1),
        ("InputError", 9, 1, 2),
    ],
)
def test_only_a_passing_fault_is_tried_again(tmp_path, error, faults, attempts, status):
    command = [sys.executable, "-c", FAILING, tmp_path / "attempts", error, str(faults)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (len((tmp_path / "attempts").read_text()), result.returncode) == (attempts, status)
    assert (cause_in(result.stderr) == "train 1: It failed.") == bool(status)


def test_checkpoints_go_into_the_pipeline_root():
    model = Dataset(uri="minio://mlpipeline/v2/artifacts/roadseg/run-id/train/8f2c/model")
    assert module.lasting_folder("", model, "c") == "minio://mlpipeline/v2/artifacts/roadseg-work/c"
    assert module.lasting_folder("s3://mine/work", model, "c") == "s3://mine/work/c"


def test_a_deleted_input_is_named_and_not_served_again(gcs, monkeypatch, caplog):
    monkeypatch.setattr(module, "configure_logging", lambda verbose: None)
    first, second = (f"{gcs.root}/roadseg/{run}/fingerprint/8f2c/resolved" for run in "ab")
    join_generation(first, b"{}")
    shards = Dataset(uri=f"{gcs.root}/roadseg/a/augment/77d1/shards")
    with pytest.raises(SystemExit), module.step("train", inputs=[None, shards]):
        pytest.fail("the step began")
    assert f"{shards.uri} has been deleted" in caplog.text
    assert storage.exists(first) and join_generation(second, b"{}") == "b"


def test_a_pod_refuses_a_folder_that_would_be_lost_with_it():
    module.require_buckets(Dataset(uri="/runs/first/.work/resolved"), out="/runs/first")
    module.require_buckets(Dataset(uri="minio://mlpipeline/resolved"), out="s3://runs/first", work="")
    with pytest.raises(InputError, match="out is runs/first, which would be lost"):
        module.require_buckets(Dataset(uri="minio://mlpipeline/resolved"), out="runs/first")


@pytest.mark.parametrize(("assignments", "expires"), [(["area.cities=boston"], True), ([], False)])
def test_a_fetched_area_is_not_reused_in_another_month(gcs, tmp_path, monkeypatch, assignments, expires):
    resolved = SimpleNamespace(uri=f"{gcs.root}/roadseg/a/fingerprint/8f2c/resolved", path=tmp_path / "r")
    jobs = []
    for day in (1, 2, 40):
        monkeypatch.setattr(module.time, "gmtime", lambda *_, day=day: gmtime(day * 86_400))
        jobs.append(module.begin_run(load_settings(assignments=assignments), resolved)(Job()))
    assert jobs[0] == jobs[1] and (jobs[1] != jobs[2]) == expires
