"""Find items that are one picture, even if it was saved again, flipped or turned."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from roadseg.arrays import Bytes
from roadseg.artifacts.dataset import Item, read_sample

# In grey levels. Saving as JPEG moves the mean of a sixteenth of a picture by less than this.
SIGNATURE_TOLERANCE = 1.5
CANDIDATES = 4
DETAIL_PX = 96
MIN_CORRELATION = 0.9


def signature(image: Bytes) -> np.ndarray:
    """The brightness of 4 x 4 blocks, sorted so that flips and turns do not change it."""
    return np.sort(cv2.resize(_grey(image), (4, 4), interpolation=cv2.INTER_AREA), axis=None)


def duplicate_pairs(folder: Path, items: Sequence[Item], signatures: np.ndarray) -> Iterator[tuple[int, int]]:
    """Indices of items with the same picture. Signatures find candidates, and detail confirms them."""

    @lru_cache(maxsize=1024)
    def detail(index: int) -> np.ndarray:
        return _detail(read_sample(folder, items[index]).image)

    # Similar signatures have similar means, so each item is compared with a short run of others.
    order = np.argsort(signatures.mean(axis=1), kind="stable")
    ordered = signatures[order]
    means = ordered.mean(axis=1)
    for position, end in enumerate(np.searchsorted(means, means + SIGNATURE_TOLERANCE / 2, side="right")):
        distances = np.abs(ordered[position + 1 : end] - ordered[position]).max(axis=1, initial=0)
        near = np.flatnonzero(distances <= SIGNATURE_TOLERANCE)
        for offset in near[np.argsort(distances[near], kind="stable")[:CANDIDATES]]:
            first, second = int(order[position]), int(order[position + 1 + offset])
            turns = (np.rot90(side, turn) for side in (detail(first), detail(first).T) for turn in range(4))
            if max(float((turned * detail(second)).sum()) for turned in turns) > MIN_CORRELATION:
                yield first, second


def _grey(image: Bytes) -> np.ndarray:
    return image[..., image.shape[2] // 2].astype(np.float32)


def _detail(image: Bytes) -> np.ndarray:
    """Edges and texture as a unit vector. Strong edges count no more, so one shared road is no match."""
    small = cv2.resize(_grey(image), (DETAIL_PX, DETAIL_PX), interpolation=cv2.INTER_AREA)
    detail = np.clip(small - cv2.blur(small, (3, 3)), -8, 8)
    return np.asarray(detail / max(float(np.linalg.norm(detail)), 1e-6))
