"""Training under JAX, with TensorFlow out of reach. `make test-jax` installs JAX and runs this."""

import json
import os

import pytest
from tests.local.commands import roadseg

from roadseg.settings.networks import NETWORKS

pytestmark = pytest.mark.slow


@pytest.fixture
def jax_only(tmp_path):
    """Keras treats TensorFlow as absent if importing it fails."""
    (tmp_path / "blocked").mkdir()
    (tmp_path / "blocked/tensorflow.py").write_text("raise ImportError('TensorFlow is blocked')")
    path = os.pathsep.join(filter(None, [str(tmp_path / "blocked"), os.environ.get("PYTHONPATH")]))
    return os.environ | {"KERAS_BACKEND": "jax", "PYTHONPATH": path}


def train(shards, out, environment, *keys):
    flags = [f"--set=train.{key}" for key in ("weights=none", "crop_px=64", "additional_epochs=0", *keys)]
    result = roadseg("train", "--shards", shards, "--out", out, *flags, env=environment)
    assert result.returncode == 0, result.stderr
    return json.loads((out / "manifest.json").read_text())


@pytest.mark.parametrize("net", [net for net, row in NETWORKS.items() if row.kind != "patch classifier"])
def test_every_network_trains(scene_shards, tmp_path, jax_only, net):
    manifest = train(scene_shards, tmp_path / "m", jax_only, f"net={net}", "epochs=1", "batch_size=2")
    assert 0 < manifest["history"][0]["loss"] < 10
    assert "graph.xml" not in manifest["files"]  # Only TensorFlow writes it.


def test_a_model_learns_and_predicts_under_either_backend(scene_shards, tmp_path, jax_only):
    recipe = ["net=unet", "epochs=4", "epoch_steps=25", "learning_rate=0.004"]
    train(scene_shards, tmp_path / "m", jax_only, *recipe)
    pairs = scene_shards.with_name("main") / "training"
    for name, environment in (("jax", jax_only), ("tensorflow", os.environ)):
        inputs = ["--model", tmp_path / "m", "--images", pairs / "images"]
        result = roadseg("predict", *inputs, "--out", tmp_path / name, env=environment)
        assert result.returncode == 0, result.stderr
        scores = roadseg(
            "evaluate", "--predictions", tmp_path / name, "--labels", pairs / "groundtruth", "--json"
        )
        assert json.loads(scores.stdout)["pixel_iou"] > 0.6
