"""The mean over images of the boxes' IoU."""

import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.schema import LabelSchema, Thresholds
from roadseg.data.labels.box_masks import mask_box


def box_iou(one: np.ndarray, other: np.ndarray) -> float:
    shared = np.prod((np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).clip(0))
    union = np.prod(one[2:] - one[:2]) + np.prod(other[2:] - other[:2]) - shared
    return float(shared / union) if union > 0 else 0


class BoxOverlap:
    def __init__(self, labels: LabelSchema) -> None:
        self._mean_box = np.array(labels.mean_box) if labels.mean_box else None
        self._ious: list[float] = []
        self._of_mean_box: list[float] = []

    def add(self, predicted: np.ndarray, truth: Bytes, valid: Flags | None = None) -> float:
        """The image's own IoU."""
        return self.add_box(predicted, mask_box(truth))

    def add_box(self, predicted: np.ndarray, truth: np.ndarray) -> float:
        self._ious.append(box_iou(predicted, truth))
        if self._mean_box is not None:
            self._of_mean_box.append(box_iou(self._mean_box, truth))
        return self._ious[-1]

    def scores(self) -> dict[str, float]:
        beside = {"mean_box_iou": float(np.mean(self._of_mean_box))} if self._of_mean_box else {}
        return {"box_iou": self.best_iou(), **beside}

    def best_thresholds(self) -> Thresholds:
        return {}

    def best_iou(self) -> float:
        return float(np.mean(self._ious))
