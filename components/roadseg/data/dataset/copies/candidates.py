"""Choose the few pairs of pictures that are worth comparing."""

import tempfile
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from roadseg.data.dataset.copies.alignment import MAX_KEYPOINT_BITS, MAX_LONE_BITS, Matches, Poses
from roadseg.data.dataset.copies.features import FEATURE, Kind
from roadseg.data.dataset.copies.search import nearest

PER_PICTURE = 3
# Each match is checked against this many more of its pair of pictures.
LOOK_AHEAD = 4
PICTURES_AT_ONCE = 1024


class Index:
    def __init__(self, signatures: Sequence[np.ndarray], sizes: np.ndarray) -> None:
        self.sizes = sizes
        counts = [len(signature) for signature in signatures]
        self.starts = np.cumsum([0, *counts])
        self.owners = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        # The system can page a file out, so this second copy of the features need not fit in memory.
        with tempfile.TemporaryFile() as file:
            self.features = np.asarray(np.memmap(file, FEATURE, "w+", shape=sum(counts)))
        np.concatenate(signatures, out=self.features)
        self.rng = np.random.default_rng(0)

    def candidates(self, sets: np.ndarray, known: np.ndarray) -> list[tuple[int, int]]:
        """Pairs of pictures from different sets, the likeliest first. Each call searches afresh."""
        neighbours, least = nearest(self.features["code"], self.owners, sets, self.rng)
        edges = [*self.starts[:-1:PICTURES_AT_ONCE], self.starts[-1]]
        found = []
        for start, end in pairwise(edges):
            own = start + np.flatnonzero(least[start:end] <= MAX_KEYPOINT_BITS)
            found.append(self._likeliest(own, neighbours[own], least[own]))
        first, second, votes = np.concatenate(found, axis=1)
        pairs = np.sort(np.column_stack([first, second])[np.argsort(-votes, kind="stable")])
        as_number = np.array([len(self.sizes), 1])
        pairs = pairs[~np.isin(pairs @ as_number, known @ as_number)]
        return list(dict.fromkeys(map(tuple, pairs.tolist())))

    def _likeliest(self, own: np.ndarray, other: np.ndarray, apart: np.ndarray) -> np.ndarray:
        """Rows of first pictures, second pictures and votes, from matches of features."""
        keys = self.owners[own].astype(np.int64) * len(self.sizes) + self.owners[other]
        order = np.argsort(keys, kind="stable")
        keys, own, other, apart = keys[order], own[order], other[order], apart[order]
        kinds = self.features["kind"][own], self.features["kind"][other]
        votes = ((kinds[0] == kinds[1]) & (kinds[0] >= Kind.LINE) & (apart <= MAX_LONE_BITS)).astype(int)
        keypoints = np.flatnonzero(np.maximum(*kinds) < Kind.LINE)
        for step in range(1, LOOK_AHEAD + 1):
            one, later = keypoints[:-step], keypoints[step:]
            same_pair = keys[one] == keys[later]
            both = np.concatenate([one[same_pair], later[same_pair]])
            matches = Matches.of(self._poses(own[both]), self._poses(other[both]))
            votes[one[same_pair]] += matches.agree(*np.arange(len(both)).reshape(2, -1))
        pairs, inverse = np.unique(keys[votes > 0], return_inverse=True)
        totals = np.bincount(inverse, votes[votes > 0]).astype(int)
        first, second = np.divmod(pairs, len(self.sizes))
        rank = np.arange(len(first)) - np.searchsorted(first, first)
        return np.array([first, second, totals])[:, np.lexsort((-totals, first))[rank < PER_PICTURE]]

    def _poses(self, indices: np.ndarray) -> Poses:
        return Poses.of(self.features[indices], self.sizes[self.owners[indices]])
