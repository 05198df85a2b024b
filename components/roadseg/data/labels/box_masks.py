"""A box as a mask of its coverage, which keeps its sides to a fraction of a pixel at any size.

Boxes are left, top, right and bottom, as shares of the image's width and height.
"""

import numpy as np

from roadseg.arrays import Bytes


def box_mask(box: np.ndarray, height: int, width: int) -> Bytes:
    def coverage(low: float, high: float, size: int) -> np.ndarray:
        return np.diff(np.clip(np.arange(size + 1), low * size, high * size))

    covered = np.outer(coverage(box[1], box[3], height), coverage(box[0], box[2], width))
    return np.asarray(np.ceil(covered * 255 - 1e-6), np.uint8)


def mask_box(mask: Bytes) -> np.ndarray:
    def sides(profile: np.ndarray) -> tuple[float, float]:
        first, last = np.flatnonzero(profile)[[0, -1]]
        full = float(profile.max())
        return (first + 1 - profile[first] / full) / len(profile), (last + profile[last] / full) / len(
            profile
        )

    (left, right), (top, bottom) = sides(mask.max(axis=0)), sides(mask.max(axis=1))
    return np.array([left, top, right, bottom])
