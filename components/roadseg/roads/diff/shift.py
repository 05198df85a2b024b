"""Measure the offset between an image and a map, which comes from the image's placing and its tilt."""

import numpy as np

from roadseg.roads.diff.matching import Side, match
from roadseg.roads.graph.network import Numbers
from roadseg.settings.diff import DiffSettings

_MAX_SAMPLES = 2000
_SPREAD_M = 1.5  # How well two drawings of one road agree, once the offset is gone.
_LEAST_AGREEMENT = 0.4
# Roads that all run one way say nothing of the offset along them, so the smaller of equal offsets must win.
_COST_PER_M = 0.005


def measure_shift(seen: Side, mapped: Side, settings: DiffSettings) -> complex:
    """The move that lays the seen roads on the map's; 0 if none is evident."""
    chosen = _sample(seen)
    places, directions = seen.pieces.middles[chosen], seen.pieces.directions[chosen]
    pairs = next(mapped.alongside(places, directions, settings.max_shift_m + 2 * _SPREAD_M), None)
    if pairs is None or not len(pairs.place) or not settings.max_shift_m:
        return 0
    to_frame = mapped.pieces.directions[pairs.piece].conj()
    starts = np.flatnonzero(np.diff(pairs.place, prepend=-1))

    def agreement(move: complex) -> float:
        misses_m = np.minimum.reduceat(np.abs(((pairs.offset - move) * to_frame).imag), starts)
        return float(np.exp(-0.5 * (misses_m / _SPREAD_M) ** 2).mean()) * (1 - _COST_PER_M * abs(move))

    best = 0j
    for step_m, count in ((1, int(settings.max_shift_m)), (0.25, 3)):
        axis = np.arange(-count, count + 1) * step_m
        moves = (best + axis + 1j * axis[:, None]).ravel()
        best = max(moves[np.abs(moves) <= settings.max_shift_m].tolist(), key=agreement)

    def matched_shares(move: complex) -> Numbers:
        ways = ((seen, mapped, move), (mapped, seen, -move))
        span_m = settings.carriageways_m
        return np.array(
            [
                match(own.pieces, own, other, way, span_m, _sample(own)).matched.mean()
                for own, other, way in ways
            ]
        )

    # A move onto one of two carriageways agrees well, but loses the other.
    loses_roads = (matched_shares(best) < 0.98 * matched_shares(0)).any()
    return 0 if loses_roads or agreement(best) < _LEAST_AGREEMENT else best


def _sample(side: Side) -> slice:
    return slice(None, None, len(side.pieces.links) // _MAX_SAMPLES + 1)
