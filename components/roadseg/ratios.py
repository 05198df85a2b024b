"""Scores in a form that can be pooled over any choice of images, as a bootstrap needs.

Every task's score is a mean over classes of one sum over images divided by another.
"""

from typing import Any, NamedTuple

import numpy as np

Ratios = dict[str, np.ndarray]
"""By image: numerators and denominators, 2 x classes."""


class Evaluation(NamedTuple):
    scores: dict[str, Any]
    by_image: dict[str, Ratios]
    """Of the main scores, by their names."""


def as_ratio(score: float) -> np.ndarray:
    """For a score that is a plain mean over images."""
    return np.array([[score], [1]], float)


def pooled(sums: np.ndarray) -> np.ndarray:
    """From any number of 2 x classes. A class with nothing to count is left out; if all are, it is 1."""
    parts, wholes = sums[..., 0, :], sums[..., 1, :]
    counted = np.count_nonzero(wholes, axis=-1)
    total = np.divide(parts, wholes, out=np.zeros(parts.shape), where=wholes > 0).sum(axis=-1)
    return np.where(counted > 0, total / np.maximum(counted, 1), 1)
