import json
import os

from roadseg import storage
from roadseg.data.files.content_digest import content_digest
from roadseg_pipelines.local.work import claim_work, drop_abandoned_checkpoints


def finish(work, run, step):
    """Leave a step's artifact and cache entry as kfp does, dated by the run's number."""
    artifact = work.steps / f"run-{run}" / step / "output"
    storage.write_bytes(artifact / "file", b"result")
    entry = work.cache / f"{step}{run}.json"
    output = {"uri": str(artifact), "metadata": {"digest": content_digest(str(artifact))}}
    storage.write_bytes(entry, json.dumps({"output": output}).encode())
    os.utime(entry, (run, run))


def test_each_step_keeps_the_two_results_that_were_used_last(tmp_path):
    with claim_work(str(tmp_path), "run") as work:
        finish(work, 1, "fetch")
        for run in (1, 2, 3, 4):
            finish(work, run, "train")
        work.mark_used(["train1"])
        work.tidy()
    assert storage.list_files(work.cache) == ["fetch1.json", "train1.json", "train4.json"]
    kept = [name.removesuffix("/output/file") for name in storage.list_files(work.steps)]
    assert kept == ["run-1/fetch", "run-1/train", "run-4/train"]


def test_checkpoints_that_no_trainer_came_back_for_are_deleted(tmp_path):
    folder = tmp_path / ".work/checkpoints"
    for key in ("old", "new"):
        storage.write_bytes(folder / key / "00001.npz", b"state")
    os.utime(folder / "old/00001.npz", (0, 0))
    drop_abandoned_checkpoints(str(tmp_path))
    assert storage.list_files(folder) == ["new/00001.npz"]
