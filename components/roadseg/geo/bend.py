"""The curved part of a placement by ground control points."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]  # N x 2, x then y

_ITERATIONS = 50
_CONVERGED = 1e-7


@dataclass(frozen=True)
class Bend:
    """A quadratic shift of the map coordinates that an affine transform gives."""

    centre: tuple[float, float]
    radius: float
    coefficients: tuple[float, ...]

    @classmethod
    def fitted(cls, straight: Points, bent: Points) -> "Bend | None":
        """By least squares. None if the points are too few or too regular to settle a quadratic."""
        (x, y), radius = straight.mean(axis=0).tolist(), float(np.ptp(straight, axis=0).max())
        terms = _terms((straight - (x, y)) / radius)
        coefficients, _, rank, _ = np.linalg.lstsq(terms, bent - straight, rcond=1e-9)
        return cls((x, y), radius, tuple(coefficients.ravel().tolist())) if rank == terms.shape[1] else None

    def apply(self, straight: Points) -> Points:
        return straight + self._shift(straight)

    def undo(self, bent: Points) -> Points:
        """Far from the image a quadratic has no inverse, and points there stay as they are."""
        straight = bent
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range(_ITERATIONS):
                straight, before = bent - self._shift(straight), straight
                settled = np.abs(straight - before).max(axis=1, keepdims=True) < _CONVERGED * self.radius
                if settled.all():
                    break
        return np.where(settled, straight, bent)

    def _shift(self, points: Points) -> Points:
        terms = _terms((points - self.centre) / self.radius)
        return np.asarray(terms @ np.reshape(self.coefficients, (-1, 2)))


def _terms(points: Points) -> Points:
    x, y = points.T
    return np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
