"""Dice of each image and class, and its mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.schema import LabelSchema
from roadseg.models.predictor import resize


def dice(shared: Any, predicted: Any, labelled: Any) -> Any:
    """From areas. Two empty masks agree, and score 1."""
    total = np.add(predicted, labelled)
    return np.where(total > 0, 2 * shared / np.maximum(total, 1), 1)


def truth_masks(truth: Bytes, size: tuple[int, ...]) -> list[Flags]:
    """A mask for each class, at that height and width."""
    sized = resize(np.atleast_3d(truth), size[0], size[1], interpolate=False)
    return [layer > 127 for layer in np.moveaxis(sized, 2, 0)]


def class_dice(masks: Sequence[Flags], truth: Sequence[Flags]) -> np.ndarray:
    areas = [
        list(map(np.count_nonzero, (one & other, one, other)))
        for one, other in zip(masks, truth, strict=True)
    ]
    return np.asarray(dice(*np.transpose(areas)))


class MeanDice:
    def __init__(self, labels: LabelSchema) -> None:
        self._names = labels.names
        self._rows: list[np.ndarray] = []
        self._empty: list[float] = []

    def add(self, masks: Sequence[Flags], truth: Bytes, valid: Flags | None = None) -> float:
        """The image's own mean. The labels are scored at the masks' size, and every pixel counts."""
        wanted = truth_masks(truth, masks[0].shape)
        return self.add_scores(class_dice(masks, wanted), [bool(layer.any()) for layer in wanted])

    def add_scores(self, by_class: np.ndarray, labelled: Sequence[bool]) -> float:
        self._rows.append(by_class)
        self._empty.append(1 - float(np.mean(labelled)))
        return float(by_class.mean())

    def scores(self) -> dict[str, Any]:
        return {
            "mean_dice": float(np.mean(self._rows)),
            "class_dice": dict(zip(self._names, np.mean(self._rows, axis=0).tolist(), strict=True)),
            "all_empty_dice": float(np.mean(self._empty)),
        }
