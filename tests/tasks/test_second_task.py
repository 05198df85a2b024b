"""The stages learn a task that they have never seen, so none of them can be assuming roads."""

import cv2
import numpy as np
import pytest
from tests.stubs import load_maps, save_png

from roadseg.artifacts.dataset import DatasetManifest, Item, Sample, write_sample
from roadseg.artifacts.predictions import PredictionsManifest
from roadseg.artifacts.schema import LabelClass, LabelSchema
from roadseg.artifacts.shards import ShardsManifest, open_versions
from roadseg.errors import InputError
from roadseg.geo.imagery import Imagery
from roadseg.settings.loading import load_settings
from roadseg.stages.augment import augment
from roadseg.stages.ensemble import ensemble
from roadseg.stages.predict import predict
from roadseg.stages.train import train
from roadseg.tasks.base import Task
from roadseg.tasks.table import TASKS

SHADES = LabelSchema(kind="shades", classes=tuple(LabelClass(name=name) for name in "abcde"))
DARK, BRIGHT = 0, 4
"""The only classes in the scenes. Blending their ids would give the classes between them."""


class Accuracy:
    def __init__(self):
        self.right = []

    def add(self, probabilities, truth, valid=None):
        self.right.append((probabilities.argmax(-1) == truth).mean())

    def best_thresholds(self):
        return {}

    def best_iou(self):
        return float(np.mean(self.right))


class Shades(Task):
    interpolates_targets, default_thresholds = False, {}

    def encode(self, sample):
        return sample.mask[..., None]

    def decode(self, image, targets):
        return Sample(image, targets[..., 0])

    def loss(self, member):
        import keras

        return keras.losses.SparseCategoricalCrossentropy(from_logits=True)

    def activate(self, logits):
        powers = np.exp(logits - logits.max(-1, keepdims=True))
        return powers / powers.sum(-1, keepdims=True)

    def metric(self):
        return Accuracy()


Shades.__abstractmethods__ = frozenset()  # It has no baselines, and fits no weights.


def scene(seed):
    bright = np.random.default_rng(seed).random((4, 4)) > 0.5
    bright = cv2.resize(bright.astype(np.uint8), (96, 96), interpolation=cv2.INTER_NEAREST)
    return Sample(np.dstack([bright * 200 + 20] * 3), bright * BRIGHT)


@pytest.fixture
def dataset(tmp_path):
    items = []
    for name in map(str, range(6)):
        write_sample(tmp_path / "dataset", name, scene(int(name)))
        items.append(
            Item(name=name, role="main", group=name, digest=name, height=96, width=96, road_share=0.5)
        )
    manifest = DatasetManifest(items=items, imagery=Imagery(), labels=SHADES, credits=(), digest="")
    manifest.write(tmp_path / "dataset")
    return tmp_path / "dataset"


def test_exclusive_classes_are_learnt_predicted_and_averaged(dataset, tmp_path, monkeypatch, keras):
    monkeypatch.setitem(TASKS, SHADES.kind, Shades)
    recipe = ["net=unet", "crop_px=64", "scale=0.75", "epochs=2", "epoch_steps=40", "learning_rate=0.01"]
    settings = load_settings(assignments=[*(f"train.{key}" for key in recipe), "augment.variants=2"])
    shards, model, maps, mean = (tmp_path / name for name in ("shards", "model", "maps", "mean"))

    augment(dataset, shards, settings.augment)
    versions = open_versions(shards, ShardsManifest.read(shards).training(0, "main")[0])
    assert len(versions) == 3 and set(np.unique(versions[..., 3:])) == {DARK, BRIGHT}

    train(shards, model, settings.members[0], device="cpu")
    image, truth, _ = scene(99)
    predict(model, save_png(tmp_path / "a.png", image), maps, settings.predict, dataset=dataset)
    ensemble([maps, maps], mean, settings.ensemble.model_copy(update={"weighting": "equal"}), dataset=dataset)

    assert PredictionsManifest.read(mean).labels == SHADES
    probabilities = load_maps(mean)["a"]
    assert probabilities.shape == (96, 96, 5)
    assert (probabilities.argmax(-1) == truth).mean() > 0.9


def test_labels_of_an_unknown_kind_are_refused(dataset, tmp_path):
    with pytest.raises(InputError, match="labels of kind 'shades'"):
        augment(dataset, tmp_path / "shards", load_settings().augment)
