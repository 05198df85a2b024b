"""Bring imagery deeper than 8 bits to 0..255, with one scale for every window."""

import numpy as np

from roadseg.arrays import Bytes

ValueRanges = tuple[tuple[float, float], ...]
# Glints and dead pixels must not set the scale.
CLIPPED_PERCENT = 0.2


def widened_range(values: np.ndarray) -> ValueRanges | None:
    """The exact range of values (pixels x bands) that are an 8-bit picture saved at a greater depth."""
    for step in (1 / 255,) if values.dtype.kind == "f" else (257, 256):
        levels = values / step
        if levels.any() and np.abs(levels - np.clip(levels.round(), 0, 255)).max() < 1e-3:
            return ((0, 255 * step),) * len(values.T)
    return None


def measured_ranges(values: np.ndarray) -> ValueRanges:
    """The range of each band that is worth keeping, from values as pixels x bands."""
    band_count = len(values.T)
    if not values.size or (values.min() >= 0 and values.max() <= 255 and not (values % 1).any()):
        return ((0, 255),) * band_count
    lows, highs = np.percentile(values, [CLIPPED_PERCENT, 100 - CLIPPED_PERCENT], axis=0)
    if values.dtype == np.uint16 and highs.max() > 2**15:
        return ((0, 2**16 - 1),) * band_count
    return tuple(
        (float(low), float(high)) if high > low else (float(low - abs(low)), float(low + max(abs(low), 1)))
        for low, high in zip(lows, highs, strict=True)
    )


def to_bytes(pixels: np.ndarray, ranges: ValueRanges) -> Bytes:
    lows, highs = np.array(ranges, np.float32).T
    scaled = np.nan_to_num(np.clip(pixels, lows, highs).astype(np.float32, copy=False) - lows, copy=False)
    scaled *= 255 / (highs - lows)
    return np.asarray(np.rint(scaled, out=scaled), np.uint8)
