"""Score overlapping labels by Kaggle's rule: the mean over images and classes of Dice."""

from typing import Any

import numpy as np

from roadseg.artifacts.maps import read_whole
from roadseg.artifacts.predictions import Predictions
from roadseg.data.labels.matching import pair_with_labels
from roadseg.data.labels.reading import Labels
from roadseg.data.labels.tables import RunLabels
from roadseg.data.tables.class_runs import ClassRuns
from roadseg.data.tables.run_length import area, covered
from roadseg.errors import InputError
from roadseg.overlapping.deciding import Decisions
from roadseg.overlapping.metrics import MeanDice, dice
from roadseg.settings.prediction import ExportSettings
from roadseg.threads import each

# With this many masks on each side, both should reach about equally far into an image.
_TELLING_MASKS = 10


def score(
    predictions: Predictions, labels: Labels, source: str, settings: ExportSettings, subset: bool
) -> dict[str, Any]:
    if not predictions.sized:
        return _score_runs(predictions, labels, source, subset)
    pairs = pair_with_labels(predictions, labels, source, subset)
    decisions, mean = Decisions(predictions, settings), MeanDice(predictions.labels)

    def read(name: str) -> tuple[list[np.ndarray], np.ndarray]:
        with predictions.open(name) as own, labels.open(pairs[name], own.grid) as truth:
            return decisions.masks(name), read_whole(truth)[0]

    for masks, truth in each(read, list(pairs)):
        mean.add(masks, truth)
    return mean.scores() | {"images": len(pairs)}


def _score_runs(predictions: Predictions, labels: Labels, source: str, subset: bool) -> dict[str, Any]:
    """Two CSVs are compared run by run, which needs no image size."""
    if not isinstance(labels, RunLabels):
        raise InputError(
            f"{predictions.source} is a CSV, and can be scored only against one. Give it as --labels."
        )
    submitted = predictions.runs
    assert isinstance(submitted, ClassRuns)
    pairs = pair_with_labels(predictions, labels, source, subset or not submitted.lists_every_image)
    if not subset:  # An image that a file with no empty rows leaves out is predicted empty.
        listed = set(pairs.values())
        pairs |= {key: key for key in labels.runs if key not in listed}
    mean = MeanDice(predictions.labels)
    ends: tuple[list[int], list[int]] = [], []
    for name, key in pairs.items():
        layers = list(zip(submitted.edges(name), labels.runs.edges(key), strict=True))
        areas = [(area(covered(both, (1, 1), above=1.5)), *map(area, both)) for both in layers]
        mean.add_scores(dice(*np.transpose(areas)), [labelled > 0 for _, _, labelled in areas])
        for both in layers:
            for own, edges in zip(ends, both, strict=True):
                own += edges[-1:].tolist()
    if min(map(len, ends)) >= _TELLING_MASKS and max(map(max, ends)) > 2 * min(map(max, ends)):
        raise InputError(
            f"The runs of {predictions.source} reach pixel {max(ends[0]):,}, and those of {source} pixel "
            f"{max(ends[1]):,}, so they are for images of different sizes. Score the RUN or its predictions."
        )
    return mean.scores() | {"images": len(pairs)}
