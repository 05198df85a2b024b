"""Normalise the members' weights so that they sum to 1."""

from collections.abc import Sequence

import numpy as np

from roadseg.errors import InputError


def as_shares(weights: Sequence[float], count: int) -> tuple[float, ...]:
    """Weights that sum to 1; equal ones if none are given."""
    if weights and len(weights) != count:
        raise InputError(
            f"ensemble.weights has {len(weights)} weights for {count} members. Give one for each, in order."
        )
    shares = np.array(weights or [1.0] * count) / max(weights, default=1)
    return tuple((shares / shares.sum()).tolist())
