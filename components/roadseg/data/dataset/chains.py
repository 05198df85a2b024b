"""Sets of indices that links join, directly or through others."""

import numpy as np


class Chains:
    """A union-find whose leaders are the lowest indices. SciPy's would take longer to import than to run."""

    def __init__(self, count: int) -> None:
        self._parents = list(range(count))

    def join(self, first: int, second: int) -> None:
        low, high = sorted((self._leader(first), self._leader(second)))
        self._parents[high] = low

    def are_joined(self, first: int, second: int) -> bool:
        return self._leader(first) == self._leader(second)

    def leaders(self) -> np.ndarray:
        return np.array([self._leader(index) for index in range(len(self._parents))], np.int32)

    def _leader(self, index: int) -> int:
        parents = self._parents
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index
