"""Patch and pixel scores, pooled over any number of images in constant memory.

A patch's *level* is its mean on a scale of 0 to 65280: the sum of a whole patch's bytes. Whole numbers
make "above the threshold" exact, and the same here as in the submission CSV.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.schema import Thresholds

PATCH_PX = 16
PATCH_THRESHOLD = 0.25
PIXEL_THRESHOLD = 0.5
DEFAULT_THRESHOLDS = {"patch": PATCH_THRESHOLD, "pixel": PIXEL_THRESHOLD}
_FULL_PATCH = 255 * PATCH_PX**2
_TRIED_THRESHOLDS = np.arange(2, 96) / 100
_AS_GOOD_F1 = 0.005

Counts = NDArray[np.int64]


def patch_levels(values: Bytes, valid: Flags | None = None) -> Counts:
    """The level of each patch, over the pixels that it has and that are valid; -1 if there are none."""
    if valid is None:
        heights, widths = (np.minimum(PATCH_PX, size - np.arange(0, size, PATCH_PX)) for size in values.shape)
        sums, counts = _patch_sums(values), np.outer(heights, widths)
    else:
        sums, counts = _patch_sums(values * valid), _patch_sums(valid.view(np.uint8))
    rounded_up = -(-sums * PATCH_PX**2 // np.maximum(counts, 1))
    return np.where(counts > 0, rounded_up, -1)


def road_patches(levels: Counts, threshold: float) -> Flags:
    return levels > _cut(threshold, _FULL_PATCH)


def road_pixels(values: Bytes, threshold: float) -> Flags:
    return values > _cut(threshold, 255)


class Confusion:
    """Confusion matrices at every threshold, as histograms of the predictions on background and on road."""

    def __init__(self) -> None:
        self._patches = np.zeros((2, _FULL_PATCH + 1), np.int64)
        self._pixels = np.zeros((2, 256), np.int64)

    def add(self, probabilities: Bytes, truth: Bytes, valid: Flags | None = None) -> None:
        """Count an image, or a block of one that starts on a patch corner. Invalid pixels count nowhere."""
        self.add_patches(patch_levels(probabilities, valid), patch_levels(truth, valid))
        road = road_pixels(truth, PIXEL_THRESHOLD).view(np.uint8)
        counted = None if valid is None else valid.view(np.uint8)
        histogram = cv2.calcHist([road, probabilities], [0, 1], counted, [2, 256], [0, 2, 0, 256])
        self._pixels += histogram.astype(np.int64)

    def add_patches(self, levels: Counts, truth_levels: Counts) -> None:
        seen = truth_levels >= 0
        road = road_patches(truth_levels[seen], PATCH_THRESHOLD).view(np.uint8)
        np.add.at(self._patches, (road, levels[seen]), 1)

    def merge(self, other: "Confusion") -> None:
        self._patches += other._patches
        self._pixels += other._pixels

    @property
    def patch_count(self) -> int:
        return int(self._patches.sum())

    @property
    def has_road(self) -> bool:
        """Whether the labels hold any road."""
        return bool(self._pixels[1].any() or self._patches[1].any())

    def scores(self, thresholds: Thresholds = DEFAULT_THRESHOLDS) -> dict[str, float]:
        """Scores of the road class alone. Where neither side has any road, they agree: the score is 1."""
        patches = _scores(self._patches, [thresholds["patch"]])
        pixels = _scores(self._pixels, [thresholds["pixel"]])
        return {
            f"{unit}_{name}": float(values[0])
            for unit, scores in (("patch", patches), ("pixel", pixels))
            for name, values in scores.items()
        }

    def ratios(self, thresholds: Thresholds) -> dict[str, np.ndarray]:
        """The numerators and denominators of the two main scores."""
        ratios = {}
        for name, histogram, weight in (("patch_f1", self._patches, 2), ("pixel_iou", self._pixels, 1)):
            above = _cut(thresholds[name.partition("_")[0]], histogram.shape[1] - 1) + 1
            found, errors = (
                histogram[1, above:].sum(),
                histogram[0, above:].sum() + histogram[1, :above].sum(),
            )
            ratios[name] = np.array([[weight * found], [weight * found + errors]], float)
        return ratios

    def best_thresholds(self) -> Thresholds:
        """The patch and pixel thresholds with the best F1 (and so the best IoU)."""
        return {"patch": _best(self._patches, PATCH_THRESHOLD), "pixel": _best(self._pixels, PIXEL_THRESHOLD)}

    def best_iou(self) -> float:
        """Pixel IoU at the best threshold. A fixed one would score early epochs 0 and stop the training."""
        return self.scores(self.best_thresholds())["pixel_iou"]


def _cut(threshold: float, full: int) -> int:
    """The highest whole value that is not above the threshold."""
    return math.floor(threshold * full + 1e-6)  # 0.35 * 65280 comes out a hair below 22848.


def _patch_sums(values: Bytes) -> Counts:
    height, width = values.shape
    if height % PATCH_PX or width % PATCH_PX:
        values = np.pad(values, ((0, -height % PATCH_PX), (0, -width % PATCH_PX)))
    rows = values.reshape(-1, PATCH_PX, values.shape[1]).sum(1, np.uint16)
    sums: Counts = rows.reshape(len(rows), -1, PATCH_PX).sum(2, np.int64)
    return sums


def _scores(histogram: Counts, thresholds: list[float]) -> dict[str, NDArray[np.float64]]:
    cuts = [_cut(threshold, histogram.shape[1] - 1) for threshold in thresholds]
    true_negatives, false_negatives = histogram.cumsum(1)[:, cuts]
    background, road = histogram.sum(1, keepdims=True)
    true_positives, false_positives = road - false_negatives, background - true_negatives
    errors = false_positives + false_negatives
    flawless = (errors == 0).astype(np.float64)

    def share(part: Counts, whole: Counts) -> NDArray[np.float64]:
        return np.where(whole > 0, part / np.maximum(whole, 1), flawless)

    return {
        "f1": share(2 * true_positives, 2 * true_positives + errors),
        "accuracy": share(true_positives + true_negatives, road + background),
        "iou": share(true_positives, true_positives + errors),
        "precision": share(true_positives, true_positives + false_positives),
        "recall": share(true_positives, road),
    }


def _best(histogram: Counts, otherwise: float) -> float:
    """On a few images the peak itself is noise, so take the middle of the thresholds that are as good."""
    f1 = _scores(histogram, _TRIED_THRESHOLDS.tolist())["f1"]
    if not histogram[1].any() or not f1.any():
        return otherwise
    as_good = _TRIED_THRESHOLDS[f1 >= f1.max() - _AS_GOOD_F1]
    return float(as_good[len(as_good) // 2])
