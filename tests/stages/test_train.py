import json
import os
import signal
import subprocess

import cv2
import numpy as np
import pytest
from tests.local.commands import ROADSEG, roadseg

from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.schema import ROADS
from roadseg.artifacts.shards import ShardsManifest
from roadseg.errors import RoadsegError
from roadseg.models.loading import load_predictor
from roadseg.models.predictor import predict_with, sigmoid, sigmoid_maps
from roadseg.settings.loading import load_settings
from roadseg.stages.train import train
from roadseg.tasks.roads import RoadTask
from roadseg.training.samples import Samples
from roadseg.training.validation import validate

pytest_plugins = ["tests.servers.gcs"]
# Dropout, two phases and a best epoch: all that a resume must bring back.
KEYS = ["net=unet", "crop_px=64", "additional_epochs=1", "epochs=4", "epoch_steps=25", "learning_rate=0.004"]
SETTINGS = [f"--set=train.{key}" for key in KEYS]


def member(*keys):
    return load_settings(assignments=[f"train.{key}" for key in keys]).members[0]


def stored_weights(folder):
    from roadseg.models.saving import load_network

    return load_network(folder, ModelManifest.read(folder).architecture).get_weights()


def predictor_of(folder):
    return load_predictor(folder, ModelManifest.read(folder).architecture, sigmoid_maps)


def validated(model, shards):
    samples = Samples(shards, 3, RoadTask(ROADS))
    return validate(predictor_of(model), samples, ShardsManifest.read(shards).validation(0))


@pytest.fixture(scope="module")
def model(scene_shards, tmp_path_factory):
    out = tmp_path_factory.mktemp("train") / "model"
    result = roadseg("train", "--shards", scene_shards, "--out", out, *SETTINGS)
    assert result.returncode == 0, result.stderr
    assert all(line.startswith(("Training", "main", "additional")) for line in result.stderr.splitlines())
    assert not list(out.rglob("*.npz"))
    return out


def test_the_stored_graph_scores_as_training_did(model, scene_shards):
    manifest, shards = ModelManifest.read(model), ShardsManifest.read(scene_shards)
    scores = validated(model, scene_shards).scores(manifest.thresholds)
    assert scores["pixel_iou"] > 0.6
    assert scores["pixel_iou"] == pytest.approx(
        manifest.history[manifest.kept_epoch].validation_iou, abs=0.02
    )
    assert len(manifest.trained_on) == 13
    assert not {shard.item.digest for shard in shards.validation(0)} & set(manifest.trained_on)


def test_keras_and_the_graph_agree(model, scene_shards, keras):
    from roadseg.models.running import keras_logits
    from roadseg.models.saving import load_network

    image = (
        Samples(scene_shards, 3, RoadTask(ROADS))
        .original(ShardsManifest.read(scene_shards).shards[0])
        .image[None, :100, :77]
    )
    network = load_network(model, ModelManifest.read(model).architecture)
    expected = predict_with(lambda pixels: keras_logits(network, False, pixels), sigmoid, 1, image)
    assert np.abs(predictor_of(model)(image) - expected).mean() < 0.005


def test_tensorboard_reads_the_logs(model):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    losses = EventAccumulator(str(model / "logs")).Reload().Scalars("main/loss")
    expected = [epoch.loss for epoch in ModelManifest.read(model).history[1:]]
    assert [event.value for event in losses] == pytest.approx(expected)


@pytest.mark.parametrize("with_graph", [True, False])
def test_one_image_is_predicted_in_time(model, tmp_path, with_graph):
    """TensorFlow with oneDNN can hang on a batch of one. A model trained under JAX has no graph."""
    copy = tmp_path / "model"
    copy.mkdir()
    manifest = json.loads((model / "manifest.json").read_text())
    manifest["files"] = {n: size for n, size in manifest["files"].items() if with_graph or "graph" not in n}
    (copy / "manifest.json").write_text(json.dumps(manifest))
    for path in model.iterdir():
        if path.name in manifest["files"]:
            (copy / path.name).write_bytes(path.read_bytes())
    cv2.imwrite(tmp_path / "a.png", np.random.default_rng(0).integers(0, 256, (608, 608, 3), np.uint8))
    result = roadseg(
        "predict", "--model", copy, "--images", tmp_path / "a.png", "--out", tmp_path / "o", timeout=120
    )
    assert result.returncode == 0, result.stderr
    assert cv2.imread(tmp_path / "o/maps/a.png").shape[:2] == (608, 608)


def test_a_killed_trainer_resumes_on_an_empty_disk_to_the_same_weights(
    model, scene_shards, gcs, tmp_path, keras
):
    def start(disk):
        (tmp_path / disk).mkdir()
        arguments = ["--shards", scene_shards, "--out", tmp_path / disk / "model", *SETTINGS]
        return subprocess.Popen(
            [*ROADSEG, "train", *arguments, "--checkpoints", f"{gcs.root}/checkpoints"],
            env=os.environ | {"TMPDIR": str(tmp_path / disk)},
            stderr=subprocess.PIPE,
            text=True,
        )

    with start("first") as trainer:
        assert any(line.startswith("main data, epoch 2/") for line in trainer.stderr)
        trainer.kill()
    assert trainer.returncode == -signal.SIGKILL
    with start("second") as trainer:
        log = trainer.stderr.read()
    assert "Resuming after epoch" in log
    assert "epoch 2/" not in log
    for expected, found in zip(stored_weights(model), stored_weights(tmp_path / "second/model"), strict=True):
        np.testing.assert_array_equal(found, expected)
    # A pod's disk is uploaded only after the step, so the last checkpoint must outlive it.
    assert [name.rpartition("/")[2] for name in gcs.names()] == ["00005.npz"]


def test_a_nan_loss_publishes_nothing(scene_shards, tmp_path, keras):
    with pytest.raises(RoadsegError, match="loss became"):
        train(scene_shards, tmp_path / "m", member("net=patch_cnn", "learning_rate=1e38"), device="cpu")
    assert not (tmp_path / "m/manifest.json").exists()


def test_a_missing_gpu_fails(scene_shards, tmp_path):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "-1"}
    arguments = ["--shards", scene_shards, "--out", tmp_path / "m", *SETTINGS, "--set=device=gpu"]
    result = roadseg("train", *arguments, env=environment)
    assert (result.returncode, "Keras sees none" in result.stderr) == (1, True)


@pytest.mark.parametrize("net", ["logistic", "forest"])
def test_baselines_learn(scene_shards, tmp_path, net):
    train(scene_shards, tmp_path / "m", member(f"net={net}"))
    confusion = validated(tmp_path / "m", scene_shards)
    assert confusion.scores(confusion.best_thresholds())["patch_f1"] > 0.7


def test_the_forests_arrays_predict_as_scikit_learn_does():
    from sklearn.ensemble import RandomForestClassifier

    from roadseg.training.baselines import forest_as_arrays

    features = np.random.default_rng(0).random((400, 4), np.float32)
    forest = RandomForestClassifier(5, max_depth=8, random_state=0).fit(
        features[:300], features[:300].sum(1) > 2
    )
    found = forest_as_arrays(forest).road_probability(features[300:])
    np.testing.assert_allclose(found, forest.predict_proba(features[300:])[:, 1], atol=1e-6)


def test_an_earlier_model_is_used_as_it_is(model, scene_shards, tmp_path):
    train(scene_shards, tmp_path / "m", member(f"model={model}"))
    assert ModelManifest.read(tmp_path / "m") == ModelManifest.read(model)
