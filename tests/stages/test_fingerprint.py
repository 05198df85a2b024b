from contextlib import nullcontext

import pytest
from tests.stubs import noise, save_png

from roadseg import storage
from roadseg.errors import InputError, RoadsegError
from roadseg.settings.loading import load_settings
from roadseg.stages.fingerprint import fingerprint

BASE = ["members=3", "members.1.weights=weights.h5", "members.2.model=earlier", "area.exclude=out.geojson"]
INPUTS = {"data": "data", "labels": "roads.geojson", "additional": "more.zip", "test": "test"}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["data/a.png", "test/a.png", "earlier/graph.bin", "roads.geojson", "more.zip", "weights.h5"]
    for name in [*names, "out.geojson", "mine/members/list.txt"]:
        storage.write_bytes(name, b"old")


def cached_jobs(*assignments):
    jobs = fingerprint(load_settings(assignments=[*BASE, *assignments]), **INPUTS)
    members = {f"{name} {index}": job for index, member in enumerate(jobs.members) for name, job in member}
    return {name: job for name, job in jobs if name not in ("members", "assemble")} | members


def changed(before, after):
    return [name for name in before if before[name].model_dump_json() != after[name].model_dump_json()]


@pytest.mark.parametrize(
    ("assignment", "steps"),
    [
        ("export.threshold=0.3", ["report"]),
        ("ensemble.weights=1,2,3", ["ensemble"]),
        ("predict.blend=mean", ["predict 0", "predict 1", "predict 2"]),
        ("members.1.epochs=3", ["train 1"]),
        ("members=4", []),
        ("augment.seed=5", ["augment", "train 0", "train 1", "train 2"]),
        ("area.seed=5", ["fetch"]),
        ("train.seed=0", []),
    ],
)
def test_a_setting_changes_only_the_jobs_that_read_it(assignment, steps):
    assert changed(cached_jobs(), cached_jobs(assignment)) == steps


@pytest.mark.parametrize(
    ("file", "step"),
    [
        ("data/a.png", "fetch"),
        ("roads.geojson", "fetch"),
        ("more.zip", "fetch"),
        ("out.geojson", "fetch"),
        ("test/b.png", "check_images"),
        ("weights.h5", "train 1"),
        ("earlier/graph.bin", "train 2"),
    ],
)
def test_a_file_changes_only_the_job_that_reads_it(file, step):
    before = cached_jobs()
    before[step].check_sources()
    storage.write_bytes(file, b"new")
    assert changed(before, cached_jobs()) == [step]
    with pytest.raises(RoadsegError, match="changed after the run began"):
        before[step].check_sources()


@pytest.mark.parametrize(
    ("ids", "test", "message"),
    [
        (["007_0_16", "007_0_0"], "scenes", None),
        (["008_0_0", "008_0_16"], "scenes", "does not fit the test images in scenes.*008_0_0"),
        (["007_0_0"], "scenes", "Missing from sample.csv: 007_0_16"),
        (["007_0_0"], "", "no test images"),
    ],
)
def test_a_sample_submission_is_held_against_the_test_images(ids, test, message, tmp_path):
    save_png(tmp_path / "scenes/test_7.png", noise(20, 16, 3))
    (tmp_path / "sample.csv").write_text("id,prediction\n" + "".join(f"{key},0\n" for key in ids))
    settings = load_settings(assignments=["export.sample_submission=sample.csv"])
    with pytest.raises(InputError, match=message) if message else nullcontext():
        assert fingerprint(settings, data="data", test=test).assemble.settings == settings


def test_a_job_gives_back_its_member():
    settings = load_settings(assignments=["members=3", "augment.folds=3"])
    job = fingerprint(settings, data="data").members[2].train
    assert type(job).model_validate_json(job.model_dump_json()).settings.members == settings.members[2:]


@pytest.mark.parametrize(
    ("assignments", "inputs", "message"),
    [
        ([], {}, "no training data"),
        ([], {"data": "data", "test": "tset"}, "tset does not exist"),
        (["train.weights=lost.h5"], {"data": "data"}, "lost.h5 does not exist"),
        (["members=3", "ensemble.weights=1,2"], {"data": "data"}, "ensemble.weights"),
        (["export.sample_submission=more.zip"], {"data": "data"}, "more.zip has no header"),
        ([], {"data": "data", "test": "test", "out": "test/run"}, "lies in test"),
        ([], {"data": "data", "out": "mine"}, "did not write members/list.txt"),
    ],
)
def test_a_bad_request_fails_in_the_first_step(assignments, inputs, message):
    with pytest.raises(InputError, match=message):
        fingerprint(load_settings(assignments=assignments), **inputs)
