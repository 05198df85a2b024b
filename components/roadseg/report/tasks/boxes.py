"""The report of boxes: their IoU, beside that of the mean box."""

from typing import ClassVar

import cv2
import numpy as np

from roadseg.arrays import Bytes
from roadseg.artifacts.dataset import Sample
from roadseg.artifacts.predictions import Predictions
from roadseg.boxes.metrics import BoxOverlap
from roadseg.data.labels.box_masks import mask_box
from roadseg.geo.grid import Grid
from roadseg.report.tasks.terms import Terms

_COLOURS = {"Predicted": "#ffd21f", "Labelled": "#22e0ff"}


class BoxTerms(Terms):
    title = "Box report"
    score_titles: ClassVar = {"box_iou": "Box IoU"}
    baseline_title = "The mean box"
    case_title = "IoU"

    @property
    def legend(self) -> dict[str, str]:
        return _COLOURS

    def scorer(self) -> BoxOverlap:
        return BoxOverlap(self.labels)

    def decided(self, predictions: Predictions, name: str, is_test: bool) -> tuple[np.ndarray, Grid]:
        box = predictions.boxes[name]
        return box.shares, Grid(box.height, box.width)

    def baseline(self, scorer: BoxOverlap) -> float:
        return scorer.scores()["mean_box_iou"]

    def paint(self, decided: np.ndarray, size: tuple[int, int]) -> Bytes:
        return _outline(decided, size, _COLOURS["Predicted"])

    def paint_labels(self, sample: Sample, size: tuple[int, int]) -> Bytes:
        return _outline(mask_box(sample.mask), size, _COLOURS["Labelled"])


def _outline(box: np.ndarray, size: tuple[int, int], colour: str) -> Bytes:
    paint, width = np.zeros((*size, 4), np.uint8), max(max(size) // 120, 1)
    low, high = np.rint(box.reshape(2, 2) * size[::-1]).astype(int).tolist()
    cv2.rectangle(paint, low, high, (16, 24, 40, 255), 2 * width + 1)
    cv2.rectangle(paint, low, high, (*bytes.fromhex(colour[1:]), 255), width)
    return paint
