"""How far a score depends on which images happened to be scored: percentile intervals from a bootstrap."""

from collections.abc import Sequence

import numpy as np

from roadseg.ratios import pooled

DRAWS = 2000
MIN_IMAGES = 5
"""Fewer give an interval that is far too narrow."""
_AT_ONCE = 100


def resampled_scores(ratios: Sequence[np.ndarray]) -> np.ndarray:
    """Contenders x draws, from each one's images x 2 x classes. All get the same draws, which pairs them."""
    random, count, scores = np.random.default_rng(0), len(ratios[0]), []
    for _ in range(DRAWS // _AT_ONCE):
        times = random.multinomial(count, np.full(count, 1 / count), _AT_ONCE).astype(float)
        scores.append([pooled(np.tensordot(times, own, 1)) for own in ratios])
    return np.concatenate(scores, axis=1)


def interval(draws: np.ndarray) -> tuple[float, float]:
    """The middle 95%."""
    low, high = np.quantile(draws, (0.025, 0.975)).tolist()
    return low, high
