"""IoU by class and by category, pooled over any number of images in constant memory."""

from typing import Any

import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.dataset import class_numbers, instance_sizes
from roadseg.artifacts.schema import LabelSchema, Thresholds

NO_CLASS = 255


def likeliest(values: Bytes) -> Bytes:
    """Each pixel's class, from a map. Another tool's mask holds the numbers already."""
    return values if values.ndim == 2 else np.asarray(values.argmax(axis=2), np.uint8)


class ClassConfusion:
    def __init__(self, labels: LabelSchema) -> None:
        self.labels = labels
        count = len(labels.classes)
        self.pixels = np.zeros((count, count + 1), np.int64)
        """True classes by predicted ones. The last column is for a prediction of no class."""
        # The same for the pixels of instances: their number, and their sum of 1 / the instance's size.
        self._of_instances = np.zeros((2, count, count + 1))

    def add(self, values: Bytes, truth: Bytes, valid: Flags | None = None) -> float:
        """Count an image or a block, and give the share of its pixels that are right."""
        count = len(self.pixels)
        cells = class_numbers(truth).astype(np.uint16) * np.uint16(count + 1) + np.minimum(
            likeliest(values), count
        )
        own = self._counted(cells if valid is None else cells[valid])
        self.pixels += own.astype(np.int64)
        if (sizes := instance_sizes(truth)) is not None:
            inside = sizes > 0 if valid is None else (sizes > 0) & valid
            self._of_instances += [self._counted(cells[inside], by) for by in (None, 1 / sizes[inside])]
        return float(np.trace(own) / max(own.sum(), 1))

    def merge(self, other: "ClassConfusion") -> None:
        self.pixels += other.pixels
        self._of_instances += other._of_instances

    def scores(self) -> dict[str, Any]:
        """A class that neither side has gets no score, and counts in no mean."""
        classes = {name: [number] for number, name in enumerate(self.labels.names)}
        categories: dict[str, list[int]] = {}
        for number, label in enumerate(self.labels.classes):
            categories.setdefault(label.category or label.name, []).append(number)
        scores: dict[str, Any] = {"pixel_accuracy": float(np.trace(self.pixels) / max(self.pixels.sum(), 1))}
        levels = {"class": classes}
        if any(label.category for label in self.labels.classes):
            levels["category"] = categories
        area, instances = self._of_instances.sum(axis=2, keepdims=True)
        # iIoU weighs each instance's pixels by its class's mean instance size over its own size.
        measures = {"iou": self.pixels}
        if instances.any():
            measures["iiou"] = self._of_instances[1] * area / np.maximum(instances, 1e-12)
        for level, groups in levels.items():
            for measure, weighted in measures.items():
                own = {name: self._iou(weighted, group, measure) for name, group in groups.items()}
                known = [score for score in own.values() if score is not None]
                mean = f"mean_{measure}" if level == "class" else f"mean_{level}_{measure}"
                scores |= {mean: float(np.mean(known)) if known else 0.0, f"{level}_{measure}": own}
        return {"mean_iou": scores.pop("mean_iou")} | scores

    def best_thresholds(self) -> Thresholds:
        return {}

    def best_iou(self) -> float:
        return float(self.scores()["mean_iou"])

    def _iou(self, weighted: np.ndarray, group: list[int], measure: str) -> float | None:
        own = np.ix_(group, group)
        labelled, false_positives = (
            weighted[group].sum(),
            self.pixels[:, group].sum() - self.pixels[own].sum(),
        )
        if not labelled and (measure == "iiou" or not false_positives):
            return None
        return float(weighted[own].sum() / (labelled + false_positives))

    def _counted(self, cells: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(cells.ravel(), weights, self.pixels.size).reshape(self.pixels.shape)
