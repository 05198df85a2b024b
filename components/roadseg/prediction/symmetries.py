"""Test-time augmentation: predict flipped and turned copies, turn the answers back, and average."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from roadseg.arrays import Bytes, Floats
from roadseg.models.predictor import Predictor


class Symmetry(NamedTuple):
    """Rows and columns change places if `transposed`, and then those axes of a batch are flipped."""

    transposed: bool
    axes: tuple[int, ...]


_ALL = [Symmetry(transposed, axes) for transposed in (False, True) for axes in ((), (2,), (1,), (1, 2))]
_COUNTS = {"none": 1, "mirror": 2, "flips": 4, "d4": 8}


def symmetries_of(tta: str) -> list[Symmetry]:
    """The first leaves an image as it is."""
    return _ALL[: _COUNTS[tta]]


# In the next three, `ops` is NumPy or `keras.ops`.
def transformed(images: Any, symmetry: Symmetry, ops: Any = np) -> Any:
    turned = ops.swapaxes(images, 1, 2) if symmetry.transposed else images
    return ops.flip(turned, symmetry.axes) if symmetry.axes else turned


def restore_maps(maps: Any, symmetry: Symmetry, ops: Any = np) -> Any:
    flipped = ops.flip(maps, symmetry.axes) if symmetry.axes else maps
    return ops.swapaxes(flipped, 1, 2) if symmetry.transposed else flipped


def restore_boxes(boxes: Any, symmetry: Symmetry, ops: Any = np) -> Any:
    x1, y1, x2, y2 = (boxes[:, side] for side in range(4))
    if 2 in symmetry.axes:
        x1, x2 = 1 - x2, 1 - x1
    if 1 in symmetry.axes:
        y1, y2 = 1 - y2, 1 - y1
    return ops.stack([y1, x1, y2, x2] if symmetry.transposed else [x1, y1, x2, y2], axis=1)


def allowed_symmetries(tta: str, upright: bool) -> str:
    return "mirror" if upright and tta != "none" else tta


def with_symmetries(
    predictor: Predictor, tta: str, restore: Callable[[Floats, Symmetry], Floats] = restore_maps
) -> Predictor:
    def averaged(images: Bytes) -> Floats:
        # One copy at a time, as the maps of many classes are large.
        total = np.array(predictor(images))
        for symmetry in symmetries_of(tta)[1:]:
            copies = transformed(images, symmetry)
            total += restore(predictor(np.ascontiguousarray(copies)), symmetry)
        total /= _COUNTS[tta]
        return total

    return predictor if tta == "none" else averaged
