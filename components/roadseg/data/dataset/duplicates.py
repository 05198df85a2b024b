"""Find items that show the same pixels. Signatures suggest pairs, and the pictures confirm them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadseg.artifacts.dataset import Item, read_sample
from roadseg.data.dataset.chains import Chains
from roadseg.data.dataset.copies.alignment import alignments
from roadseg.data.dataset.copies.candidates import Index
from roadseg.data.dataset.copies.features import signature as signature
from roadseg.data.dataset.copies.thumbnails import Thumbnail, agreement, as_grey, thumbnail

SIDE_PX = 160
CACHED_THUMBNAILS = 2048
MAX_ROUNDS = 8
MIN_PIXELS = 400


class Copy(NamedTuple):
    first: int
    second: int
    transform: np.ndarray
    """From the first item's pixels to the second's."""


def find_copies(
    folder: Path,
    items: Sequence[Item],
    signatures: Sequence[np.ndarray],
    pictures: np.ndarray,
    known: np.ndarray,
) -> Iterator[Copy]:
    """Just enough copies to chain together all the pictures that share pixels.

    `pictures` numbers the picture that each item was cut from. The `known` pairs are passed over.
    """

    @lru_cache(CACHED_THUMBNAILS)
    def small(index: int) -> Thumbnail:
        return thumbnail(as_grey(read_sample(folder, items[index]).image), SIDE_PX)

    def compare(first: int, second: int) -> Copy | None:
        for transform, keypoints, bend in alignments(
            signatures[first], signatures[second], sizes[[first, second]]
        ):
            correlation, pixels = agreement(small(first), small(second), transform, bend)
            if pixels >= MIN_PIXELS and correlation >= _least_correlation(keypoints, pixels):
                return Copy(first, second, transform)
        return None

    if not np.ptp(pictures) or not any(map(len, signatures)):
        return
    sizes = np.array([(item.width, item.height) for item in items], float)
    index, chains, tried = Index(signatures, sizes), Chains(len(items)), set()
    # A picture's closest copies hide the others, so each round looks only beyond those found so far.
    for _ in range(MAX_ROUNDS):
        found = False
        for first, second in index.candidates(chains.leaders()[pictures], known):
            ends = int(pictures[first]), int(pictures[second])
            if (first, second) in tried or chains.are_joined(*ends):
                continue
            tried.add((first, second))
            if copy := compare(first, second):
                chains.join(*ends)
                found = True
                yield copy
        if not found:
            return


def _least_correlation(keypoints: int, pixels: int) -> float:
    """Rows of like houses reach 0.3 with a few keypoints, and a thin strip along one road far more."""
    if keypoints >= 8:
        return 0.22 if keypoints >= 16 else 0.33
    return 0.5 if keypoints >= 3 or pixels >= 10 * MIN_PIXELS else 0.8
