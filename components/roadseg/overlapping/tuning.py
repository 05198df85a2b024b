"""Choose the decision rule on validation images.

A few images can favour any choice by luck. So each one must beat the plain rule by more than the standard
error of its gain, or it is left out.
"""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.schema import LabelSchema, Thresholds
from roadseg.overlapping.bands import Evidence
from roadseg.overlapping.metrics import class_dice, dice, truth_masks
from roadseg.overlapping.rule import DEFAULT_THRESHOLD, STEPS, Rule, default_thresholds, pieces_of
from roadseg.roads.metrics import road_pixels

THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
MIN_PIECES = (0, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.04, 0.07, 0.11)
PRESENCE_THRESHOLD = 0.2
_PLAIN = THRESHOLDS.index(DEFAULT_THRESHOLD) * len(MIN_PIECES)
# Dice hardly depends on the size at which it is counted, and the search's time does.
_SEARCHED_PIXELS = 2**18


class ThresholdSearch:
    """Each class's threshold and smallest piece."""

    def __init__(self, labels: LabelSchema) -> None:
        self._labels = labels
        self._tables: list[np.ndarray] = []
        """For each image, Dice by class and choice."""

    def add(self, values: Bytes, truth: Bytes, valid: Flags | None = None) -> None:
        evidence, wanted = _reduced(values, truth)
        table = [_dice_by_choice(*pair) for pair in zip(evidence.probabilities, wanted, strict=True)]
        self._tables.append(np.array(table, np.float32))

    def best_thresholds(self) -> Thresholds:
        thresholds = default_thresholds(self._labels)
        for name, choice in zip(self._labels.names, self._choices(), strict=True):
            level, size = divmod(choice, len(MIN_PIECES))
            thresholds |= {f"threshold/{name}": THRESHOLDS[level], f"min_piece/{name}": MIN_PIECES[size]}
        return thresholds

    def best_iou(self) -> float:
        """Mean Dice under those thresholds."""
        return float(np.mean(self._tables, axis=0)[range(len(self._labels.classes)), self._choices()].mean())

    def _choices(self) -> list[int]:
        tables = np.array(self._tables)
        gains = _sure_gain(tables - tables[..., _PLAIN, None])
        return [int(own.argmax()) if own.max() > 0 else _PLAIN for own in gains]


def with_helpful_steps(
    thresholds: Thresholds, labels: LabelSchema, cases: Iterable[tuple[Bytes, Bytes]]
) -> Thresholds:
    """Turn on the further steps of the clean-up that raise Dice on these maps and their labels."""
    options = [{step: PRESENCE_THRESHOLD if step == "presence" else 1.0} for step in STEPS]
    # A hull or rectangle may reach into black, and so gain only together with clearing it.
    options += [{shape: 1.0, "clear_black": 1.0} for shape in ("hull", "rectangle")]
    rules = [Rule(labels, thresholds | option) for option in ({}, *options)]
    rows, all_labelled = [], True
    for values, truth in cases:
        evidence, wanted = _reduced(values, truth)
        rows.append([class_dice(rule.masks(evidence), wanted).mean() for rule in rules])
        all_labelled &= any(mask.any() for mask in wanted)
    scores = np.array(rows)
    gains = _sure_gain(scores[:, 1:] - scores[:, :1])
    helpful = [options[index] for index in np.argsort(-gains, kind="stable") if gains[index] > 0]
    shapes = [option for option in helpful if option.keys() & {"hull", "rectangle", "clear_black"}]
    for option in helpful:
        if option not in shapes[1:] and (all_labelled or "never_empty" not in option):
            thresholds = thresholds | option
    return thresholds


def _sure_gain(gains: np.ndarray) -> np.ndarray:
    """The mean over images, less its standard error. One image shows nothing."""
    if len(gains) < 2:
        return np.zeros(gains.shape[1:])
    return np.asarray(gains.mean(axis=0) - gains.std(axis=0, ddof=1) / math.sqrt(len(gains)) - 1e-6)


def _reduced(values: Bytes, truth: Bytes) -> tuple[Evidence, list[Flags]]:
    height, width, count = np.atleast_3d(truth).shape
    factor = min(math.sqrt(_SEARCHED_PIXELS / (height * width)), 1)
    size = max(round(height * factor), 1), max(round(width * factor), 1)
    return Evidence.of(values, count, size), truth_masks(truth, size)


def _dice_by_choice(probabilities: Bytes, truth: Flags) -> np.ndarray:
    """For every threshold, and within it every smallest piece."""
    scores = []
    for threshold in THRESHOLDS:
        pieces, stats = pieces_of(road_pixels(probabilities, threshold))
        areas, shared = stats[1:, cv2.CC_STAT_AREA], np.bincount(pieces[truth], minlength=len(stats))[1:]
        kept = areas >= np.array(MIN_PIECES)[:, None] * truth.size
        scores.append(dice(kept @ shared, kept @ areas, np.count_nonzero(truth)))
    return np.concatenate(scores)
