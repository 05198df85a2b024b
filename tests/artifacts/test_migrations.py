"""What released versions stored must open whole. tests/released/README.md says what the files are."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from tests.local.commands import in_process
from tests.stubs import load_maps

from roadseg.artifacts.dataset import DatasetManifest
from roadseg.artifacts.diff import DiffManifest
from roadseg.artifacts.images import ImagesManifest
from roadseg.artifacts.manifest import Manifest
from roadseg.artifacts.masks import MasksManifest
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.predictions import PredictionsManifest
from roadseg.artifacts.region import RegionManifest
from roadseg.artifacts.report import ReportManifest
from roadseg.artifacts.run import RunManifest
from roadseg.artifacts.shards import ShardsManifest
from roadseg.errors import InputError
from roadseg.settings.loading import load_settings

RELEASED = Path(__file__).parents[1] / "released"
LAST = RELEASED / "8611785"
RUNS = sorted(RELEASED.glob("*/run"))
KINDS = (DatasetManifest, ImagesManifest, ShardsManifest, ModelManifest, PredictionsManifest)
KINDS += (MasksManifest, ReportManifest, RunManifest, RegionManifest)

each_run = pytest.mark.parametrize("run", RUNS, ids=lambda run: run.parent.name)


def roadseg(*arguments):
    return in_process(list(map(str, arguments)))


def stored(path):
    return json.loads(path.read_text())


def holds(new, old):
    """Whether everything old is still there. New keys may have been added."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.KIND)
def test_every_kind_opens_with_nothing_lost(kind):
    unreleased = {DiffManifest}
    assert {*KINDS, *unreleased} == {
        c for c in Manifest.__subclasses__() if c.__module__.startswith("roadseg.")
    }
    paths = [path for path in RELEASED.rglob("manifest.json") if stored(path)["kind"] == kind.KIND]
    assert paths
    for path in paths:
        old, new = stored(path), kind.read(path.parent).model_dump(mode="json")
        new |= {f"{unit}_threshold": value for unit, value in new.get("thresholds", {}).items()}
        for item in new.get("items") or [shard["item"] for shard in new.get("shards", ())]:
            (item["road_share"],) = item["class_shares"]
        for key in old.keys() - {"kind", "version", "files"}:
            assert holds(new.get(key), old[key]), (path, key)


@each_run
@pytest.mark.parametrize("model", ["", "members/0/model", "members/1/model"])
def test_runs_and_models_predict_as_they_did(run, model, tmp_path):
    roadseg("predict", "--model", run / model, "--images", LAST / "images", "--out", tmp_path / "p")
    before = load_maps((run / model).parent / "predictions" if model else run)["test_1"]
    assert np.ptp(before) > 50
    assert np.abs(load_maps(tmp_path / "p")["test_1"].astype(int) - before).max() <= 2


@each_run
def test_the_keras_file_loads_into_today_s_network(run, keras):
    from roadseg.models.openvino_graph import Graph
    from roadseg.models.running import keras_logits
    from roadseg.models.saving import load_network

    folder = run / "members/1/model"
    network = load_network(folder, ModelManifest.read(folder).architecture)
    images = np.random.default_rng(0).integers(0, 256, (2, 64, 64, 3), np.uint8)
    expected = Graph(folder / "graph.xml").logits(images)
    np.testing.assert_allclose(keras_logits(network, False, images), expected, rtol=0.02, atol=0.02)


@each_run
def test_a_run_exports_the_csv_that_it_holds(run, tmp_path):
    roadseg("export", "--predictions", run, "--out", tmp_path / "s.csv")
    assert (tmp_path / "s.csv").read_bytes() == (run / "submission.csv").read_bytes()


@each_run
def test_a_run_s_settings_load(run):
    old, new = stored(run / "config.json"), load_settings(config=str(run / "config.json"))
    for before, member in zip(old["members"], new.members, strict=True):
        assert before.items() <= member.model_dump(mode="json").items()


def test_a_dataset_and_its_shards_train_the_same_baseline(tmp_path):
    config = ["--config", LAST / "run/config.json"]
    roadseg("augment", "--dataset", LAST / "dataset", "--out", tmp_path / "shards", *config)
    assert ShardsManifest.read(tmp_path / "shards") == ShardsManifest.read(LAST / "shards")
    roadseg("train", "--shards", LAST / "shards", "--out", tmp_path / "model", *config)
    trained, before = ModelManifest.read(tmp_path / "model"), ModelManifest.read(LAST / "run/members/0/model")
    assert (trained.trained_on, trained.thresholds) == (before.trained_on, before.thresholds)


def test_a_report_of_old_artifacts_has_the_old_scores(tmp_path):
    run = LAST / "run"
    members = [f"--{kind}={run}/members/{n}/{kind}" for kind in ("model", "predictions") for n in (0, 1)]
    others = ["--dataset", LAST / "dataset", "--images", LAST / "images", "--ensemble", run / "predictions"]
    roadseg("report", *members, *others, "--config", run / "config.json", "--out", tmp_path / "r")
    assert stored(tmp_path / "r/metrics.json") == stored(run / "metrics.json")


def test_a_model_outlives_a_renamed_setting(tmp_path):
    folder = shutil.copytree(LAST / "run/members/0/model", tmp_path / "model")
    manifest = stored(folder / "manifest.json")
    manifest["member"]["no_longer_a_setting"] = manifest["member"].pop("jitter")
    (folder / "manifest.json").write_text(json.dumps(manifest))
    assert ModelManifest.read(folder).member["no_longer_a_setting"] == "full"


def test_a_later_version_is_refused(tmp_path):
    manifest = stored(LAST / "run/manifest.json") | {"version": RunManifest.VERSION + 1}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="version"):
        RunManifest.read(tmp_path)
