"""Test-time augmentation: predict flipped and turned copies, turn the answers back, and average."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from roadseg.arrays import Bytes, Floats
from roadseg.models.predictor import Predictor


class Symmetry(NamedTuple):
    """Rows and columns change places if `transposed`, and then those axes of a batch are flipped."""

    transposed: bool
    axes: tuple[int, ...]


_ALL = [Symmetry(transposed, axes) for transposed in (False, True) for axes in ((), (2,), (1,), (1, 2))]
_COUNTS = {"none": 1, "mirror": 2, "flips": 4, "d4": 8}


def restore_maps(maps: Floats, symmetry: Symmetry) -> Floats:
    flipped = np.flip(maps, symmetry.axes)
    return flipped.swapaxes(1, 2) if symmetry.transposed else flipped


def restore_boxes(boxes: Floats, symmetry: Symmetry) -> Floats:
    corners = boxes.reshape(-1, 2, 2).copy()
    for axis in symmetry.axes:
        corners[..., 2 - axis] = 1 - corners[:, ::-1, 2 - axis]
    return (corners[..., ::-1] if symmetry.transposed else corners).reshape(-1, 4)


def allowed_symmetries(tta: str, upright: bool) -> str:
    return "mirror" if upright and tta != "none" else tta


def with_symmetries(
    predictor: Predictor, tta: str, restore: Callable[[Floats, Symmetry], Floats] = restore_maps
) -> Predictor:
    def averaged(images: Bytes) -> Floats:
        # One copy at a time, as the maps of many classes are large.
        total = np.array(predictor(images))
        for symmetry in _ALL[1 : _COUNTS[tta]]:
            copies = np.flip(images.swapaxes(1, 2) if symmetry.transposed else images, symmetry.axes)
            total += restore(predictor(np.ascontiguousarray(copies)), symmetry)
        total /= _COUNTS[tta]
        return total

    return predictor if tta == "none" else averaged
