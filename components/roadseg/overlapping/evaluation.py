"""Score overlapping labels by Kaggle's rule: the mean over images and classes of Dice."""

import math

import numpy as np

from roadseg.artifacts.maps import read_whole
from roadseg.artifacts.predictions import Predictions
from roadseg.data.labels.matching import pair_with_labels
from roadseg.data.labels.reading import Labels
from roadseg.data.labels.tables import RunLabels
from roadseg.data.tables.class_runs import ClassRuns
from roadseg.data.tables.run_length import area, column_height, covered
from roadseg.errors import InputError
from roadseg.overlapping.deciding import Decisions
from roadseg.overlapping.metrics import MeanDice, dice
from roadseg.ratios import Evaluation, as_ratio
from roadseg.settings.prediction import ExportSettings
from roadseg.threads import each

_SAME_HEIGHT = 0.05  # A slanted edge moves a run's start by a few pixels from column to column.


def score(
    predictions: Predictions, labels: Labels, source: str, settings: ExportSettings, subset: bool
) -> Evaluation:
    if not predictions.sized:
        return _score_runs(predictions, labels, source, subset)
    pairs = pair_with_labels(predictions, labels, source, subset)
    decisions, mean = Decisions(predictions, settings), MeanDice(predictions.labels)

    def read(name: str) -> tuple[list[np.ndarray], np.ndarray]:
        with predictions.open(name) as own, labels.open(pairs[name], own.grid) as truth:
            masks = decisions.masks(name)
            height = column_height(labels.runs.edges(pairs[name])) if isinstance(labels, RunLabels) else None
            if height == len(masks[0]) != own.grid.height:
                raise InputError(
                    f"{source} is at the submission's size. Give labels at the images' own size."
                )
            return masks, read_whole(truth)[0]

    scored = zip(pairs.values(), each(read, list(pairs)), strict=True)
    ratios = {key: as_ratio(mean.add(masks, truth)) for key, (masks, truth) in scored}
    return Evaluation(mean.scores() | {"images": len(pairs)}, {"mean_dice": ratios})


def _score_runs(predictions: Predictions, labels: Labels, source: str, subset: bool) -> Evaluation:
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
    heights, ratios = [], {}
    for name, key in pairs.items():
        layers = list(zip(submitted.edges(name), labels.runs.edges(key), strict=True))
        areas = [(area(covered(both, (1, 1), above=1.5)), *map(area, both)) for both in layers]
        ratios[key] = as_ratio(
            mean.add_scores(dice(*np.transpose(areas)), [size > 0 for _, _, size in areas])
        )
        heights.append((column_height(submitted.edges(name)), column_height(labels.runs.edges(key))))
    known = [(own, other) for own, other in heights if own and other]
    unlike = [pair for pair in known if not math.isclose(*pair, rel_tol=_SAME_HEIGHT)]
    if 2 * len(unlike) > len(known):
        raise InputError(
            f"The runs of {predictions.source} are of an image {unlike[0][0]:,} pixels high, and those of "
            f"{source} of one {unlike[0][1]:,} high. Score the RUN or its predictions."
        )
    return Evaluation(mean.scores() | {"images": len(pairs)}, {"mean_dice": ratios})
