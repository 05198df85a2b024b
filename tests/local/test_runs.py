"""Whole runs through kfp's own runner. The tests share one RUN, as each fresh one costs seconds."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import rasterio
from rasterio.transform import Affine
from tests.local.commands import roadseg

from roadseg import storage
from roadseg.data.demo_scenes import write_scenes
from roadseg.errors import InputError, RoadsegError
from roadseg.settings.loading import load_settings
from roadseg.stages.assemble import assemble
from roadseg.stages.fingerprint import check_run_out
from roadseg.stages.predict import predict
from roadseg_pipelines.local.runs import run

pytest_plugins = ["tests.servers.gcs"]

QUICK = ["members=2", "train.net=logistic", "train.weights=none", "augment.variants=1"]
AFTER_MEMBERS = ["ensemble", "report", "assemble"]
# Text that kfp.local would rewrite, or that a shell would split.
AWKWARD = 'kfp-workspace/lib/python3.11/it\'s "é" $HOME {{$.pipeline_job_name}} {{$}}'
KILL_MEMBER_1 = r"""
import os, sys

def kill(event, arguments):
    if event == "import" and arguments[0] == "roadseg.stages.train":
        os.kill(os.getpid(), 9)

if any(r'\"member\":1' in word for word in sys.orig_argv):
    sys.addaudithook(kill)
"""


RUN_YAML = """
import json, sys
from kfp import components, local

local.init(local.SubprocessRunner(use_venv=False))
components.load_component_from_file("pipeline.yaml")(**json.loads(sys.argv[1]))
"""


class Project:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "run"
        write_scenes(folder, pairs=8, test_images=2, seed=1)

    def run(self, *assignments, test="test"):
        settings = load_settings(assignments=[*QUICK, *assignments])
        return run(settings, out=self.out, data=self.folder / "training", test=self.folder / test)

    def submission(self):
        return (self.out / "submission.csv").read_text()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project") / AWKWARD)
    project.first_outcome = project.run()
    project.first_submission = project.submission()
    return project


def test_a_first_run_runs_every_step(project):
    ran = project.first_outcome.ran
    assert [*ran[:4], *ran[8:]] == ["fingerprint", "check-images", "fetch", "augment", *AFTER_MEMBERS]
    assert set(ran[4:6]) == {"train 0", "train 1"}, "the members did not train side by side"
    assert len(project.first_submission.splitlines()) == 1 + 2 * 8 * 8


def test_a_repeat_only_restores_deleted_results(project):
    (project.out / "submission.csv").unlink()
    assert project.run().ran == ("fingerprint", "assemble")
    assert project.submission() == project.first_submission
    assert not (project.out / ".work/tmp").exists()


def test_new_test_images_and_threshold_retrain_nothing(project):
    outcome = project.run("export.threshold=0.9", test="test/test_2.png")
    assert set(outcome.reused) == {"fetch", "augment", "train"} and outcome.reused.count("train") == 2
    assert len(project.submission().splitlines()) == 1 + 8 * 8
    assert json.loads((project.out / "metrics.json").read_text())["patch_threshold"] == 0.9


def test_an_edited_config_is_rerun_in_place_and_never_lost(project, tmp_path):
    project.run()
    config = project.out / "config.json"
    edited = config.read_text().replace('"threshold": null', '"threshold":0.8')
    config.write_text(edited)
    with pytest.raises(InputError, match=r"--config .*config\.json"):
        project.run()
    inputs = {"data": project.folder / "training", "test": project.folder / "test"}
    outcome = run(load_settings(config=str(config)), out=project.out, **inputs)
    assert outcome.ran == ("fingerprint", "report", "assemble") and config.read_text() == edited
    assert json.loads((project.out / "metrics.json").read_text())["patch_threshold"] == 0.8


def test_a_moved_run_and_its_moved_data_retrain_nothing(project, tmp_path):
    project.run()
    moved = project.folder.rename(tmp_path / "moved")
    out = (moved / "run").rename(moved / "run2")
    try:
        settings = load_settings(assignments=[*QUICK, "export.threshold=0.7"])
        outcome = run(settings, out=out, data=moved / "training", test=moved / "test")
        assert outcome.ran == ("fingerprint", "report", "assemble")
        assert json.loads((out / "metrics.json").read_text())["patch_threshold"] == 0.7
    finally:
        out.rename(moved / "run")
        moved.rename(project.folder)


def test_images_that_end_in_the_same_number_are_named_in_full(project, tmp_path):
    for number in (1, 2):
        shutil.copy(project.folder / f"test/test_{number}.png", tmp_path / f"tile_{number}_2.png")
    project.run(test=tmp_path)
    renamed = project.first_submission.replace("\n001_", "\ntile_1_2_").replace("\n002_", "\ntile_2_2_")
    assert project.submission() == renamed != project.first_submission


def test_a_run_takes_a_member_from_its_own_out_only_in_the_same_place(project):
    project.run()
    before = storage.file_digests(project.out / "members")
    second = project.out / "members/1/model"
    with pytest.raises(InputError, match=r"would replace .*members/1/model"):
        project.run(f"members.0.model={second}")
    assert storage.file_digests(project.out / "members") == before
    check_run_out(str(project.out), load_settings(assignments=[*QUICK, f"members.1.model={second}"]))


@pytest.mark.parametrize(
    ("order", "words"), [((0, 1), "was not predicted by"), ((1, 0), "or in another order")]
)
def test_members_in_another_order_than_the_ensembles_are_refused(project, order, words, tmp_path):
    settings = load_settings(assignments=QUICK)
    report = next(project.out.glob(".work/steps/*/report/report"))
    models = [project.out / f"members/{number}/model" for number in (1, 0)]
    predictions = [project.out / f"members/{number}/predictions" for number in order]
    with pytest.raises(InputError, match=words):
        assemble(report, models, predictions, project.out / "predictions", settings, tmp_path)


def test_missing_weights_stop_a_run_once_before_any_member_trains(project, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    members = "--set=members=logistic,logistic,resnet18,resnet18"
    result = roadseg("run", "--data", project.folder / "training", members, "--out", tmp_path, env=offline)
    assert result.returncode == 2 and result.stderr.count("Cannot download ImageNet weights") == 1
    assert not list(tmp_path.glob(".work/steps/**/train/model/manifest.json"))


def test_a_damaged_model_is_redone_and_so_is_a_killed_step_but_nothing_else(project, tmp_path, monkeypatch):
    (weights,) = project.out.glob(".work/steps/**/*iteration-1/**/classifier.npz")
    weights.write_bytes(weights.read_bytes()[::-1])
    (tmp_path / "sitecustomize.py").write_text(KILL_MEMBER_1)
    with monkeypatch.context() as patch, pytest.raises(RoadsegError, match="train 1 ended abruptly"):
        patch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        project.run()
    assert not weights.exists()
    assert list(project.run().ran) == ["fingerprint", "train 1", "predict 1", *AFTER_MEMBERS]
    assert project.submission() == project.first_submission


def test_a_bad_test_image_stops_the_run_before_fetching(project, tmp_path):
    (tmp_path / "cut_1.png").write_bytes((project.folder / "test/test_1.png").read_bytes()[:200])
    data = project.folder / "training"
    result = roadseg("run", "--data", data, "--test", tmp_path / "cut_1.png", "--out", tmp_path / "run")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.count("cut_1.png") == result.stderr.count("Error") == 1
    assert "Traceback" not in result.stderr and "fetch" not in result.stderr


def test_a_run_goes_from_bucket_to_bucket_and_sees_a_replaced_mask(project, gcs, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    for folder in ("training", "test"):
        for name in storage.list_files(project.folder / folder):
            storage.put_file(project.folder / folder / name, f"{gcs.root}/{folder}/{name}")
    uris = {"data": f"{gcs.root}/training", "test": f"{gcs.root}/test", "out": f"{gcs.root}/run"}
    run(load_settings(assignments=QUICK), **uris)
    assert storage.read_bytes(f"{gcs.root}/run/submission.csv").decode() == project.first_submission
    assert not (tmp_path / "gs:").exists()

    storage.write_bytes(f"{gcs.root}/training/groundtruth/scene_1.png", b"no longer a picture")
    with pytest.raises(RoadsegError, match=r"scene_1\.png"):
        run(load_settings(assignments=QUICK), **uris)


def test_the_compiled_yaml_runs_from_its_form_to_the_same_result(project, tmp_path):
    assert roadseg("compile", "--out", tmp_path / "pipeline.yaml").returncode == 0
    write_scenes(tmp_path, pairs=8, test_images=2, seed=1)
    form = {"data": "training", "test": "test", "members": "2", "settings": QUICK[1:], "gpu_count": "0"}
    subprocess.run([sys.executable, "-c", RUN_YAML, json.dumps(form)], cwd=tmp_path, check=True)
    (submission,) = tmp_path.glob("local_outputs/*/assemble/run/submission.csv")
    assert submission.read_text() == project.first_submission
    (outputs,) = tmp_path.glob("local_outputs/*/report/executor_output.json")
    shown = {
        name: found["artifacts"][0] for name, found in json.loads(outputs.read_text())["artifacts"].items()
    }
    metrics = json.loads((submission.parent / "metrics.json").read_text())
    assert shown["metrics"]["metadata"]["patch_f1"] == metrics["patch_f1"]
    page = Path(shown["page"]["uri"]).read_bytes()
    assert (
        page.replace(b'<base href="about:srcdoc">', b"") == (submission.parent / "report.html").read_bytes()
    )


def test_a_region_in_shards_equals_one_prediction(project, tmp_path):
    project.run()
    pixels = np.tile(cv2.imread(str(project.folder / "test/test_1.png"))[..., ::-1], (10, 1, 1))
    place = {"crs": "EPSG:32632", "transform": Affine(0.5, 0, 465000, 0, -0.5, 5247000)}
    with rasterio.open(tmp_path / "town.tif", "w", "GTiff", 128, 1280, 3, dtype="uint8", **place) as file:
        file.write(pixels.transpose(2, 0, 1))
    model = shutil.copytree(project.out, tmp_path / "run", ignore=shutil.ignore_patterns(".work"))

    command = ["region", "--model", "run", "--images", "town.tif", "--shards", "2", "--out", "map"]
    asked = roadseg(*command, cwd=tmp_path)
    assert asked.returncode == 2 and asked.stderr.count("--model-resolution METRES") == 1
    result = roadseg(*command, "--model-resolution", "0.4", cwd=tmp_path)
    assert result.returncode == 0 and "predict 1: done" in result.stderr, result.stderr
    settings = load_settings(assignments=[*QUICK, "predict.model_resolution_m=0.4"])
    predict(model, tmp_path / "town.tif", tmp_path / "whole", settings.predict)
    with (
        rasterio.open(tmp_path / "map/predictions/maps/town.tif") as joined,
        rasterio.open(tmp_path / "whole/maps/town.tif") as whole,
    ):
        assert np.abs(joined.read().astype(int) - whole.read()).max() <= 1
    assert json.loads((tmp_path / "map/roads.geojson").read_text())["features"]
    assert (tmp_path / "map/roads.gpkg").stat().st_size


def test_a_time_limit_that_cuts_the_training_shows_in_every_result(project, tmp_path):
    tiny = ["members=1", "train.net=patch_cnn", "train.weights=none", "augment.variants=0"]
    limited = ["train.epochs=12", "train.epoch_steps=140", "train.minutes=0.001"]
    settings = [f"--set={assignment}" for assignment in tiny + limited]
    result = roadseg("run", "--data", project.folder / "training", *settings, "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert (metrics["members"][0]["steps"], metrics["members"][0]["planned_steps"]) == (5, 1680)
    closing = result.stderr.partition("assemble: done")[2]
    for text in (closing, metrics["warnings"][0], (tmp_path / "report.html").read_text()):
        assert "run only 5 of its 1,680 training steps" in text


def test_the_demo_prints_its_score_and_files(tmp_path):
    (tmp_path / "random.py").write_text("raise SystemExit('a file of the user was imported')")
    settings = [word for assignment in [*QUICK, "members=1"] for word in ("--set", assignment)]
    result = roadseg("demo", *settings, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    lines = result.stdout.splitlines()
    assert 0.5 < float(lines[0].rpartition(" ")[2]) <= 1
    assert [(tmp_path / line.split()[1]).is_file() for line in lines[-2:]] == [True, True]
    assert "kfp" not in result.stderr.lower() and "Executing" not in result.stderr
