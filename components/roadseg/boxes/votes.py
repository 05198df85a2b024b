"""A box from a grid of votes. Each cell has five logits: that it lies in the box, and how far each side is.

Every cell in the box learns from every image, so this needs far fewer images than four numbers do.
"""

from typing import Any

import numpy as np

from roadseg.arrays import Floats

_OUTWARD = np.array([-1, -1, 1, 1], np.float32)
_TYPICAL_DISTANCE = 0.3
# Only cells that are sure of the object are to count, and of those the ones that lie near the side.
_SHARPNESS = 4
_NEAR = 0.1
_SUREST = 15  # Beyond this logit, a weight would underflow.


def cell_centres(rows: int, columns: int) -> Floats:
    """Rows x columns x 2: x, then y."""
    axes = [(np.arange(count, dtype=np.float32) + 0.5) / count for count in (columns, rows)]
    return np.asarray(np.stack(np.meshgrid(*axes), axis=2), np.float32)


def voted_boxes(logits: Any, ops: Any = np) -> Any:
    """Each cell's box. `ops` is NumPy or `keras.ops`."""
    distances = _TYPICAL_DISTANCE * ops.exp(ops.clip(logits[..., 1:] / 2, -8, 3))
    return distances * _OUTWARD + np.tile(cell_centres(*logits.shape[1:3]), 2)


def counted_votes(logits: Any, ops: Any = np) -> Any:
    votes = voted_boxes(logits, ops)
    sureness = 1 / (1 + ops.exp(-ops.clip(logits[..., :1], -_SUREST, _SUREST)))
    distances = ops.abs(votes - np.tile(cell_centres(*logits.shape[1:3]), 2))
    weights = sureness**_SHARPNESS / (distances + _NEAR)
    return ops.sum(votes * weights, (1, 2)) / ops.sum(weights, (1, 2))
