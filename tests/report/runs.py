"""A run's artifacts with maps chosen by the test, so that every score can be worked out by hand."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

import cv2
import numpy as np

from roadseg.artifacts.dataset import DatasetManifest, Item, Sample, write_sample
from roadseg.artifacts.maps import write_map
from roadseg.artifacts.model import Architecture, ModelManifest
from roadseg.artifacts.predictions import MAPS, VALIDATION, PredictionsManifest
from roadseg.artifacts.report import METRICS, PAGE, Metrics
from roadseg.artifacts.schema import ROADS
from roadseg.geo.grid import Grid
from roadseg.geo.imagery import Imagery
from roadseg.settings.run import Settings
from roadseg.stages.check_images import check_images
from roadseg.stages.ensemble import ensemble
from roadseg.stages.report import report

SIDE = 128
ITEMS = ("a", "b", "c", "d")


def roads(*rows, value=255):
    """A map of 8 x 8 patches, with a road along each of these rows of patches."""
    values = np.zeros((SIDE, SIDE), np.uint8)
    for row in rows:
        values[16 * row : 16 * row + 16] = value
    return values


TRUTH = roads(1, 5)


@dataclass
class Guess:
    """One member: its maps by image name. It trained on every item that it has no validation map of."""

    validation: dict
    test: dict = field(default_factory=lambda: {"test_1": TRUTH})
    history: tuple = ()


@dataclass
class Run:
    folder: Path
    dataset: Path
    images: Path
    models: list
    predictions: list
    ensemble: Path
    settings: Settings

    def report(self, name="report"):
        parts = self.dataset, self.images, self.models, self.predictions, self.ensemble
        report(*parts, self.folder / name, self.settings.export, self.settings.graph)
        return Metrics.model_validate_json((self.folder / name / METRICS).read_bytes())

    def page(self):
        self.report()
        return Page((self.folder / "report" / PAGE).read_text(encoding="utf-8"))


def make_run(folder, *guesses, truth=TRUTH, valid=None, bands=3, credits=(), **settings):
    settings = Settings.model_validate({"ensemble": {"weighting": "equal"}} | settings)
    imagery = Imagery(bands=tuple(range(1, bands + 1)))
    image = np.full((SIDE, SIDE, bands), 90, np.uint8)
    size = {"height": SIDE, "width": SIDE}
    items = [Item(name=n, role="main", group=n, digest=n, class_shares=(0.25,), **size) for n in ITEMS]
    for name in ITEMS:
        write_sample(folder / "dataset", name, Sample(image, truth, valid))
    DatasetManifest(items=items, imagery=imagery, labels=ROADS, credits=credits, digest="").write(
        folder / "dataset"
    )

    (folder / "test").mkdir()
    for name, values in guesses[0].test.items():
        cv2.imwrite(str(folder / "test" / f"{name}.png"), np.full((*values.shape, 3), 90, np.uint8))
    check_images(folder / "test" if guesses[0].test else None, folder / "images", settings.data)

    models = [folder / f"model{index}" for index in range(len(guesses))]
    predictions = [folder / f"predictions{index}" for index in range(len(guesses))]
    for guess, model, own in zip(guesses, models, predictions, strict=True):
        tuned = {"labels": ROADS, "thresholds": {"patch": 0.4, "pixel": 0.4} if guess.validation else {}}
        model.mkdir()
        (model / "weights").write_text(model.name)
        ModelManifest(
            architecture=Architecture(net="logistic"),
            member={"net": "logistic"},
            imagery=imagery,
            credits=credits,
            data_digest="",
            trained_on=[name for name in ITEMS if name not in guess.validation],
            history=guess.history,
            kept_epoch=len(guess.history) - 1 if guess.history else None,
            **tuned,
        ).write(model)
        if guess.validation:
            write_predictions(own / VALIDATION, guess.validation, **tuned)
        write_predictions(own, guess.test, credits=credits, **tuned)
    ensemble(predictions, folder / "ensemble", settings.ensemble, dataset=folder / "dataset")
    return Run(
        folder, folder / "dataset", folder / "images", models, predictions, folder / "ensemble", settings
    )


def write_predictions(folder, maps, **fields):
    folder.mkdir(parents=True, exist_ok=True)
    for name, values in maps.items():
        with write_map(folder / MAPS, name, Grid(*values.shape)) as writer:
            writer.write(0, 0, values)
    PredictionsManifest(maps=[f"{name}.png" for name in maps], **{"labels": ROADS} | fields).write(folder)


class Page(HTMLParser):
    """Elements and text, by the id of the section that they are in."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.text, self._section = [], {}, None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        if tag in ("section", "footer"):
            self._section = dict(attrs).get("id", tag)
        self.elements.append((self._section, tag, dict(attrs)))

    def handle_data(self, data):
        self.text[self._section] = self.text.get(self._section, "") + data

    def find(self, section, tag):
        return [attrs for where, name, attrs in self.elements if (where, name) == (section, tag)]
