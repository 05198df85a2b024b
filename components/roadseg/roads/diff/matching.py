"""Tell for each piece of a road whether another set of roads has that road too."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roadseg.arrays import Flags
from roadseg.roads.graph.network import Numbers, Places, Shapes
from roadseg.roads.graph.pieces import Pairs, Pieces
from roadseg.settings.diff import DiffSettings

_SEARCH_STEP_M = 10
_PARALLEL_COSINE = np.cos(np.radians(35))
# A line stands for two carriageways if the nearer is at least this share as far from it as the other.
_EVENNESS = 0.4
_SLACK_M = 1.5


class Side:
    """The predicted roads or the map's, as lines in metres, ready to be searched."""

    def __init__(self, lines_m: Shapes, widths_m: Numbers, settings: DiffSettings) -> None:
        self.pieces = Pieces.as_drawn(lines_m, _SEARCH_STEP_M)
        self.reaches_m = np.maximum(widths_m / 2, settings.tolerance_m)
        """For each line, the distance within which another is on the same road."""
        self.radius_m = float(max(self.reaches_m.max(initial=0), settings.carriageways_m / (1 + _EVENNESS)))
        """No place farther than this from a line can belong to its road."""

    def within_reach(self, pairs: Pairs) -> Flags:
        return np.asarray(np.abs(pairs.offset) <= self.reaches_m[self.pieces.lines[pairs.piece]])

    def is_parallel(self, pairs: Pairs, directions: Places) -> Flags:
        turns = self.pieces.directions[pairs.piece] * directions[pairs.place].conj()
        return np.asarray(np.abs(turns.real) >= _PARALLEL_COSINE)

    def alongside(self, places: Places, directions: Places, radius_m: float) -> Iterator[Pairs]:
        """The pieces that pass the places in their directions, and do not end before them."""
        for pairs in self.pieces.near(places, radius_m):
            beyond_m = (pairs.offset * self.pieces.directions[pairs.piece].conj()).real
            yield pairs.where(self.is_parallel(pairs, directions) & (np.abs(beyond_m) <= _SLACK_M))

    def flanks(self, places: Places, directions: Places, radius_m: float) -> Places:
        """2 x places: the offsets to the nearest line on either hand, and NaN where there is none."""
        offsets = np.full((2, len(places)), np.nan, np.complex128)
        for pairs in self.alongside(places, directions, radius_m):
            is_left = (pairs.offset * directions[pairs.place].conj()).imag > 0
            for hand, chosen in enumerate((is_left, ~is_left)):
                nearest = pairs.where(chosen).nearest()
                offsets[hand, nearest.place] = nearest.offset
        return offsets


class Match(NamedTuple):
    matched: Flags
    clear: Flags
    """Out of reach of all the other side's roads, whichever way they run."""


def match(
    pieces: Pieces, own: Side, other: Side, move: complex, span_m: float, chosen: slice = slice(None)
) -> Match:
    """Judge pieces of the `own` side, which `move` lays on the other. `span_m` is diff.carriageways_m.

    Direction matters, so that a road is not taken for the one that it crosses.
    """
    places, directions = pieces.middles[chosen], pieces.directions[chosen]
    reaches_m = own.reaches_m[pieces.lines[chosen]]
    matched, clear = np.zeros(len(places), bool), np.ones(len(places), bool)
    radius_m = max(other.reaches_m.max(initial=0), reaches_m.max(initial=0))
    for pairs in other.pieces.near(places + move, radius_m):
        within = other.within_reach(pairs)
        clear[pairs.place[within]] = False
        within |= np.abs(pairs.offset) <= reaches_m[pairs.place]
        matched[pairs.place[within & other.is_parallel(pairs, directions)]] = True

    rest = np.flatnonzero(~matched)
    places, directions = places[rest], directions[rest]
    matched[rest] = ~np.isnan(_carriageways(places, directions, own, other, move, span_m)[0])
    # The place may also be on one of two carriageways, with the other side's line between them.
    for offsets in other.flanks(places + move, directions, span_m):
        found = np.flatnonzero(~np.isnan(offsets))
        feet = places[found] + move + offsets[found]
        twins = _carriageways(feet, directions[found], other, own, -move, span_m)
        matched[rest[found]] |= (np.abs(twins + offsets[found]) <= 2 * _SLACK_M).any(axis=0)
    return Match(matched, clear)


def _carriageways(
    places: Places, directions: Places, own: Side, other: Side, move: complex, span_m: float
) -> Places:
    """2 x places: the offsets to the other side's two carriageways, or NaN where a place has no such pair."""
    offsets = other.flanks(places + move, directions, span_m)
    apart_m = np.abs(offsets)
    is_between = (apart_m.sum(axis=0) <= span_m) & (apart_m.min(axis=0) >= _EVENNESS * apart_m.max(axis=0))
    for hand in offsets:
        # A line that has a nearer partner is a road of its own, as are the streets either side of an alley.
        index = np.flatnonzero(is_between)
        partners = own.flanks(places[index] + hand[index], directions[index], span_m)
        is_between[index] = ~(np.abs(partners) < np.abs(hand[index]) - 2 * _SLACK_M).any(axis=0)
    return np.asarray(np.where(is_between, offsets, np.nan))
