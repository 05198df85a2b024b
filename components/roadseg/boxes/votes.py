"""A box from a grid of votes. Each cell has five logits: that it lies in the box, and how far each side is.

Every cell in the box learns from every image, so this needs far fewer images than four numbers do.
"""

from typing import Any

import numpy as np

from roadseg.arrays import Floats
from roadseg.models.predictor import sigmoid

_OUTWARD = np.array([-1, -1, 1, 1], np.float32)
_TYPICAL_DISTANCE = 0.3
# Only cells that are sure of the object are to count, and of those the ones that lie near the side.
_SHARPNESS = 4
_NEAR = 0.1


def cell_centres(rows: int, columns: int) -> Floats:
    """Rows x columns x 2: x, then y."""
    axes = [(np.arange(count, dtype=np.float32) + 0.5) / count for count in (columns, rows)]
    return np.asarray(np.stack(np.meshgrid(*axes), axis=2), np.float32)


def voted_boxes(logits: Any, ops: Any = np) -> Any:
    """Each cell's box. `ops` is NumPy or `keras.ops`."""
    distances = _TYPICAL_DISTANCE * ops.exp(ops.clip(logits[..., 1:] / 2, -8, 3))
    return distances * _OUTWARD + np.tile(cell_centres(*logits.shape[1:3]), 2)


def counted_votes(logits: Floats) -> Floats:
    votes = voted_boxes(logits)
    sureness = sigmoid(logits[..., :1]).astype(np.float64) + 1e-12
    distances = np.abs(votes - np.tile(cell_centres(*logits.shape[1:3]), 2))
    weights = sureness**_SHARPNESS / (distances + _NEAR)
    return np.asarray((votes * weights).sum((1, 2)) / weights.sum((1, 2)), np.float32)
