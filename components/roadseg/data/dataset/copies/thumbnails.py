"""Small grey versions of pictures, and whether two of them agree where they overlap."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from roadseg.arrays import Bytes, Flags

# Smaller pictures get smaller thumbnails, which evens out their blur and noise and saves time.
FULL_SIDE_FROM_PX = 400
# Fill is even, or so near black or white that noise and JPEG may have been added to it.
MAX_FILL_RANGE, BLACK, WHITE = 1, 10, 250
_FILL_AREA = np.ones((5, 5), np.uint8)
_FILL_WITH_RIM = np.ones((9, 9), np.uint8)


class Thumbnail(NamedTuple):
    grey: Bytes
    content: Flags
    """False on blank fill and its rim, which unrelated pictures may share."""
    from_picture: np.ndarray
    """The 3 x 3 matrix from the picture's coordinates to the thumbnail's pixel indices."""


def as_grey(image: Bytes) -> Bytes:
    if image.shape[2] < 3:
        return np.ascontiguousarray(image[..., 0])
    return np.asarray(cv2.cvtColor(image[..., :3], cv2.COLOR_RGB2GRAY), np.uint8)


def thumbnail(grey: Bytes, side_px: float) -> Thumbnail:
    """It has the picture's shape, and at most the area of a square of `side_px`."""
    own_px = math.sqrt(grey.size)
    scale = min(side_px * math.sqrt(min(own_px / FULL_SIDE_FROM_PX, 1)) / own_px, 1)
    height, width = (max(round(side * scale), 1) for side in grey.shape)
    small = np.asarray(cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
    low, high = cv2.erode(small, _FILL_AREA), cv2.dilate(small, _FILL_AREA)
    fill = (high - low <= MAX_FILL_RANGE) | (high <= BLACK) | (low >= WHITE)
    matrix = np.array([[width / grey.shape[1], 0, -0.5], [0, height / grey.shape[0], -0.5], [0, 0, 1]])
    return Thumbnail(small, cv2.dilate(fill.view(np.uint8), _FILL_WITH_RIM) == 0, matrix)


def agreement(
    first: Thumbnail, second: Thumbnail, transform: np.ndarray, bend: np.ndarray | None
) -> tuple[float, int]:
    """The correlation of their texture with the first moved onto the second, and the pixels compared."""
    matrix = second.from_picture @ transform @ np.linalg.inv(first.from_picture)
    scale = math.sqrt(abs(np.linalg.det(matrix[:2, :2])))
    if scale > 1:  # Only the coarser one's detail is in both.
        bend = None if bend is None else bend[::-1]
        first, second, matrix, scale = second, first, np.linalg.inv(matrix), 1 / scale
    grey = first.grey if scale > 0.8 else cv2.GaussianBlur(first.grey, (0, 0), 0.4 / scale)
    size = second.grey.shape[::-1]
    moved = cv2.warpAffine(grey, matrix[:2], size, borderMode=cv2.BORDER_REPLICATE)
    shared = cv2.warpAffine(first.content.view(np.uint8), matrix[:2], size, flags=cv2.INTER_NEAREST)
    if bend is not None:
        starts = cv2.transform(bend[:1], (matrix @ first.from_picture)[:2])[0]
        moved = _bent(moved, starts, cv2.transform(bend[1:], second.from_picture[:2])[0])
    shared[~second.content] = 0
    left, top, width, height = cv2.boundingRect(shared)
    if not width:
        return 0, 0
    box = np.s_[top : top + height, left : left + width]
    one, other = (_texture(pixels[box])[shared[box] > 0] for pixels in (moved, second.grey))
    return float((one * other).sum() / max(math.sqrt((one**2).sum() * (other**2).sum()), 1e-6)), len(one)


def _bent(grey: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Move points to their ends, and the pixels between them by inverse distance weighting."""
    places = np.indices(grey.shape, np.float32)[::-1].transpose(1, 2, 0)
    coarse = cv2.resize(places, (16, 16))
    weights = (((coarse[:, :, None] - ends) ** 2).sum(axis=3) + 16) ** -2
    shifts = (weights @ (starts - ends) / weights.sum(axis=2, keepdims=True)).astype(np.float32)
    sources = np.ascontiguousarray(places + cv2.resize(shifts, grey.shape[::-1]))
    return cv2.remap(grey, sources[..., 0], sources[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def _texture(grey: np.ndarray) -> np.ndarray:
    """Fine detail at an even contrast, so that one shared road or logo is no match."""
    pixels = grey.astype(np.float32)
    detail = cv2.GaussianBlur(pixels, (3, 3), 0) - cv2.blur(pixels, (5, 5))
    return np.asarray(detail / (cv2.blur(np.abs(detail), (5, 5)) + 0.3))
