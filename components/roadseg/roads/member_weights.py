"""Fit the weights of an ensemble's members to their patch F1 on validation images."""

from collections.abc import Mapping, Sequence

import numpy as np

from roadseg.roads.metrics import PATCH_THRESHOLD, Confusion, Counts, road_patches

_SHARPNESSES = (0, 2, 4, 8, 16)
_NEGLIGIBLE = 0.05
# Folds differ in difficulty, so errors on different folds count as equal up to this ratio.
_FOLD_NOISE = 1.25
_FOLD_SHARPNESS = 4


def fit_weights(members: Sequence[Mapping[str, Counts]], truth: Mapping[str, Counts]) -> list[float]:
    """From each member's patch levels on the images that it was validated on.

    A weight is (least error / own error) to some power, with error = 1 - F1. Only the power is fitted,
    as a free weight for each member would overfit a dozen validation images.
    """
    shared = [name for name in truth if all(name in member for member in members)]
    if not shared:
        errors = np.array([_error(_joined(m, list(m)), _joined(truth, list(m))) for m in members])
        return weights_for_errors(errors)
    levels, wanted = np.stack([_joined(member, shared) for member in members]), _joined(truth, shared)
    errors = np.array([_error(own, wanted) for own in levels])
    candidates = [_powered(errors.min() / errors, sharpness) for sharpness in _SHARPNESSES]
    tried = [
        _error(np.average(levels, 0, weights).round().astype(np.int64), wanted) for weights in candidates
    ]
    # Of the candidates within sampling noise of the best, take the most uniform, as it overfits least.
    roads = max(int(road_patches(wanted, PATCH_THRESHOLD).sum()), 1)
    enough = min(tried) + (np.sqrt(min(tried) * roads) / 2 + 1) / roads
    return next(weights for weights, error in zip(candidates, tried, strict=True) if error <= enough)


def weights_for_errors(errors: np.ndarray) -> list[float]:
    """Equal weights, except for members whose errors are clearly larger than the least."""
    return _powered(np.minimum(_FOLD_NOISE * errors.min() / errors, 1), _FOLD_SHARPNESS)


def _joined(levels: Mapping[str, Counts], names: Sequence[str]) -> Counts:
    return np.concatenate([levels[name].ravel() for name in names])


def _error(levels: Counts, truth: Counts) -> float:
    confusion = Confusion()
    confusion.add_patches(levels, truth)
    return max(1 - confusion.scores(confusion.best_thresholds())["patch_f1"], 1e-6)


def _powered(merits: np.ndarray, sharpness: int) -> list[float]:
    return [weight if weight >= _NEGLIGIBLE else 0.0 for weight in (merits**sharpness).tolist()]
