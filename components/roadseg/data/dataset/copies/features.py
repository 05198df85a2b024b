"""A picture's signature: features whose 128-bit codes change little when the picture is copied."""

import math
from enum import IntEnum

import cv2
import numpy as np

from roadseg.arrays import Bytes
from roadseg.data.dataset.copies.thumbnails import Thumbnail, as_grey, thumbnail

BITS = 128
KEYPOINTS = 72
SIDE_PX = 128
LINES_PER_MARGIN = 6
# A position is stored in this many steps of the side, and an angle in 256 steps of a full turn.
STEPS = 2**16 - 1

FEATURE = np.dtype(
    [("code", "u8", 2), ("x", "u2"), ("y", "u2"), ("size", "f2"), ("angle", "u1"), ("kind", "u1")]
)
_FREQUENCIES = np.array(np.tril_indices(16))[:, :BITS]
_HYPERPLANES = np.random.default_rng(0).standard_normal((128, BITS), np.float32)


class Kind(IntEnum):
    KEYPOINT = 0
    MIRRORED_KEYPOINT = 1
    """Its code describes its mirror image."""
    LINE = 2
    WHOLE = 3


def signature(image: Bytes) -> np.ndarray:
    """An array of FEATURE, which is empty for a blank picture."""
    grey = as_grey(image)
    if grey.min() == grey.max():
        return np.zeros(0, FEATURE)
    small = thumbnail(grey, SIDE_PX)
    smooth = cv2.blur(grey, (3, 3))
    parts = [_whole(small), _keypoints(small), _lines(smooth, "y"), _lines(cv2.transpose(smooth), "x")]
    return np.concatenate(parts, dtype=FEATURE)


def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The number of bits in which codes differ."""
    return np.asarray(
        np.bitwise_count(first[..., 0] ^ second[..., 0]) + np.bitwise_count(first[..., 1] ^ second[..., 1])
    )


def _features(bits: np.ndarray, **fields: object) -> np.ndarray:
    features = np.zeros(len(bits), FEATURE)
    features["code"] = np.ascontiguousarray(np.packbits(bits, axis=1)).view(np.uint64)
    for name, values in fields.items():
        features[name] = values
    return features


def _whole(small: Thumbnail) -> np.ndarray:
    """The spectrum, which flips, quarter turns and stretching leave alone. It needs no keypoints."""
    spectrum = np.abs(cv2.dct(cv2.resize(small.grey.astype("f4"), (32, 32), interpolation=cv2.INTER_AREA)))
    spectrum += spectrum.T
    rows, columns = _FREQUENCIES
    return _features((spectrum[rows + 1, columns + 1] > spectrum[rows + 2, columns])[None], kind=Kind.WHOLE)


def _keypoints(small: Thumbnail) -> np.ndarray:
    """SIFT keypoints, which survive any turn, zoom and crop."""
    if min(small.grey.shape) < 8 or not small.content.any():
        return np.zeros(0, FEATURE)
    content = small.grey[small.content]
    # Fill becomes mid-grey, or its edge would take the strongest keypoints.
    even = np.where(small.content, (small.grey - content.mean()) * 40 / max(content.std(), 1), 0)
    sift = cv2.SIFT.create(KEYPOINTS, contrastThreshold=0.02)
    points, descriptors = sift.detectAndCompute(np.clip(even + 128, 0, 255).astype(np.uint8), None)
    if not points:
        return np.zeros(0, FEATURE)
    x, y, size, angle = np.array([(*point.pt, point.size, point.angle) for point in points]).T
    cells = np.sqrt(descriptors).reshape(-1, 4, 4, 8)  # row, column, direction of the gradient
    cells -= cells.mean(axis=(1, 2), keepdims=True)
    # Of a descriptor and its mirror image, the same one is coded in a picture and in its flipped copy.
    mirrors = np.roll(cells[:, ::-1, :, ::-1], 1, axis=3)
    mirrored = (cells - mirrors)[:, :2, :, 0].sum(axis=(1, 2)) < 0
    cells[mirrored] = mirrors[mirrored]
    height, width = small.grey.shape
    features = _features(
        # A matrix product would wake BLAS's threads, whose waiting costs more than all the rest.
        np.einsum("ij,jk", cells.reshape(-1, 128), _HYPERPLANES) > 0,
        # OpenCV reports positions a quarter of a pixel too far right and down.
        x=(x + 0.25) / width * STEPS,
        y=(y + 0.25) / height * STEPS,
        size=size / math.sqrt(small.grey.size),
        angle=np.round(angle / 360 * 256) % 256,
        kind=mirrored,
    )
    return np.asarray(features[small.content[y.astype(int), x.astype(int)]][: KEYPOINTS + 8])


def _lines(smooth: np.ndarray, axis: str) -> np.ndarray:
    """Rows near the top and bottom, for sliding windows whose overlap is too thin to hold keypoints.

    The busiest row of an overlap is busier than all between it and the edge, in both windows.
    """
    height = len(smooth)
    steps = np.diff(cv2.resize(smooth, (BITS + 1, height)).astype(np.int16))
    energy = np.abs(steps).sum(axis=1)
    peaks = 1 + np.flatnonzero((energy[1:-1] > energy[:-2]) & (energy[1:-1] >= energy[2:]))
    chosen = []
    for inwards in (peaks[peaks < height * 0.4], peaks[peaks > height * 0.6][::-1]):
        chosen.append(inwards[energy[inwards] == np.maximum.accumulate(energy[inwards])][:LINES_PER_MARGIN])
    rows = np.concatenate(chosen)
    rows = rows[np.count_nonzero(steps[rows], axis=1) > BITS / 2]  # Others run through fill.
    place = {"x": STEPS // 2, "y": STEPS // 2, axis: (rows + 0.5) / height * STEPS}
    return _features(steps[rows] > 0, kind=Kind.LINE, size=1, **place)
