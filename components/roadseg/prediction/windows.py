"""Where the windows lie along one axis of an image, and their blending weights where they overlap."""

import math
from dataclasses import dataclass

import numpy as np

from roadseg.arrays import Floats
from roadseg.roads.metrics import PATCH_PX
from roadseg.settings.prediction import PredictSettings

_SIZE_STEP_PX = 256  # Each new window size costs a graph compilation.
_MAX_SOURCE_PX = 4096  # Bounds memory when the image is much finer than the model.


@dataclass(frozen=True)
class Span:
    """A window along one axis, in the image's own pixels."""

    start: int
    weights: Floats
    """Blending weights. At each pixel, the weights of all spans sum to 1."""
    done: int
    """How many of its first pixels no later span covers."""
    model_px: int
    """Its length as the network sees it."""

    @property
    def size(self) -> int:
        return len(self.weights)


def plan_spans(length: int, scale: float, settings: PredictSettings) -> list[Span]:
    """`scale` is the number of the image's pixels to one of the model's."""
    model_length = max(round(length / scale), 1)
    largest = max(min(settings.window_px, int(_MAX_SOURCE_PX / scale)), 2 * PATCH_PX)
    if model_length <= largest:
        return [Span(0, np.ones(length, np.float32), length, model_length)]
    overlap = min(settings.overlap_px, largest // 2)
    count = math.ceil((model_length - overlap) / (largest - overlap))
    # 1300 pixels take two windows either way, and two of 768 are much less work than two of 1024.
    needed = (model_length + (count - 1) * overlap) / count
    model_px = min(math.ceil(needed / _SIZE_STEP_PX) * _SIZE_STEP_PX, largest)
    size = min(max(round(model_px * scale), 1), length)
    starts = _spread(length - size, max(size - round(overlap * scale), 1))
    shapes = [_shape(start, size, length, overlap * scale, settings) for start in starts]
    total = np.zeros(length)
    for start, shape in zip(starts, shapes, strict=True):
        total[start : start + size] += shape
    return [
        Span(start, (shape / total[start : start + size]).astype(np.float32), following - start, model_px)
        for start, following, shape in zip(starts, [*starts[1:], length], shapes, strict=True)
    ]


def _spread(last: int, max_stride: int) -> list[int]:
    """Even starts from 0 to `last`, on patch corners, so that a baseline sees the same patches in each."""
    step = PATCH_PX if max_stride >= PATCH_PX else 1
    gaps = max(math.ceil(last / (max_stride // step * step)), 1)
    return sorted({min(-(-last * index // (gaps * step)) * step, last) for index in range(gaps + 1)})


def _shape(start: int, size: int, length: int, overlap: float, settings: PredictSettings) -> Floats:
    """Networks are least sure at a window's rim: a taper drops a quarter of the overlap, and fades in."""
    if settings.blend == "mean" or not overlap:
        return np.ones(size, np.float32)
    centres = np.arange(size, dtype=np.float32) + 0.5
    rise = np.clip((centres - overlap / 4) / (overlap / 2), 1e-7, 1)
    shape = np.ones(size, np.float32)
    if start > 0:
        shape *= rise
    if start + size < length:
        shape *= rise[::-1]
    return shape
