"""Points joined by links, and the chains of links that run from one junction or dead end to the next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

Indices = NDArray[np.intp]
Numbers = NDArray[np.float64]
Shapes = NDArray[np.object_]
# x + iy in metres: lengths, turns and normals are then one operation each.
Places = NDArray[np.complex128]


def as_pairs(places: Places) -> Numbers:
    return np.stack([places.real, places.imag], axis=-1)


def components(links: Indices, count: int) -> Indices:
    """For each of `count` points, the number of the connected piece that holds it."""
    matrix = coo_array((np.ones(len(links), bool), tuple(links.T)), shape=(count, count))
    return np.asarray(connected_components(matrix, directed=False)[1], np.intp)


def group_means(groups: Indices, places: Places) -> Places:
    sums = np.bincount(groups, places.real) + 1j * np.bincount(groups, places.imag)
    return np.asarray(sums / np.bincount(groups))


class Chains:
    """All chains laid end to end. A ring with no junction starts and ends at one of its points."""

    def __init__(self, places: Places, links: Indices) -> None:
        self.degrees = np.bincount(links.ravel(), minlength=len(places))
        steps, opens = _walk(links, self.degrees)
        starts = np.flatnonzero(opens)
        self.chain_of_link = np.empty(len(links), np.intp)
        self.chain_of_link[steps // 2] = np.cumsum(opens) - 1
        self.points = np.insert(links.ravel()[steps ^ 1], starts, links.ravel()[steps[starts]])
        self.places = places[self.points]
        # `first` and `last` index `points`; so does everything named "along".
        self.first = starts + np.arange(len(starts))
        self.last = np.append(self.first[1:], len(self.points))[: len(starts)] - 1
        self.chain_along = np.repeat(np.arange(len(starts)), self.last - self.first + 1)
        strides = np.abs(np.diff(self.places, prepend=0))
        strides[self.first] = 1  # Any positive stride keeps the chains apart on one axis.
        self.metres_along = np.cumsum(strides)
        self.lengths = self.metres_along[self.last] - self.metres_along[self.first]
        self.ends = self.points[np.column_stack([self.first, self.last])]

    def inward(self, metres: Numbers) -> Places:
        """The places at these distances (chains x 2) from each chain's two ends, within the chain."""
        if not len(self.points):
            return np.empty((0, 2), np.complex128)
        origins = self.metres_along[np.column_stack([self.first, self.last])]
        offsets = np.minimum(metres, self.lengths[:, None]) * [1, -1]
        return np.asarray(np.interp(origins + offsets, self.metres_along, self.places))


def _walk(links: Indices, degrees: Indices) -> tuple[Indices, NDArray[np.bool_]]:
    """Steps in walking order, and which of them open a chain. Step 2L + E leaves link L's end E."""
    origins = links.ravel()
    passing = degrees == 2
    pieces = components(links, len(degrees))
    on_ring = np.flatnonzero(np.bincount(pieces, ~passing)[pieces] == 0)
    passing[on_ring[np.unique(pieces[on_ring], return_index=True)[1]]] = False

    steps = np.arange(len(origins))
    # Two steps leave a passing point, so the sum of their numbers gives each the other.
    other = np.bincount(origins, steps).astype(np.intp)[origins] - steps
    head = np.where(passing[origins], other ^ 1, steps)
    rank = passing[origins].astype(np.intp)
    # Pointer doubling: each round looks twice as far back towards the chain's first step.
    while len(moving := np.flatnonzero(head[head] != head)):
        rank[moving] += rank[head[moving]]
        head[moving] = head[head[moving]]
    forward = steps[head < head[steps ^ 1]]
    ordered = forward[np.lexsort((rank[forward], head[forward]))]
    return ordered, rank[ordered] == 0


@dataclass(frozen=True)
class Network:
    """Centrelines as points a few metres apart. A point that no link names is no longer part of it."""

    places: Places
    widths_m: Numbers
    """NaN where it could not be measured."""
    confidences: Numbers
    links: Indices
    """Links x 2 points."""
    bridged: NDArray[np.bool_]
    """For each link, whether it spans a gap in the map."""

    @cached_property
    def chains(self) -> Chains:
        return Chains(self.places, self.links)

    @cached_property
    def chain_widths_m(self) -> Numbers:
        """Medians. A chain too short to be measured clear of its neighbours takes their width."""
        chains = self.chains
        widths = self.widths_m[chains.points]
        measured = np.bincount(chains.chain_along, ~np.isnan(widths)).astype(np.intp)
        medians = widths[np.lexsort((widths, chains.chain_along))][chains.first + measured // 2]
        return np.asarray(np.where(measured, medians, self._at_ends(medians).max(axis=1)))

    @cached_property
    def end_widths_m(self) -> Numbers:
        """Chains x 2: the width of the roads that meet at each end."""
        return self._at_ends(self.chain_widths_m)

    @cached_property
    def headings(self) -> tuple[Places, Places]:
        """Chains x 2: a place just clear of each end's distortion, and the unit direction of travel there."""
        chains, lengths = self.chains, self.chains.lengths[:, None]
        clear_m = np.minimum(self.end_widths_m + 1, lengths / 3)
        anchors = chains.inward(clear_m)
        behind = chains.inward(np.minimum(clear_m + self.end_widths_m + 3, lengths - clear_m))
        return anchors, np.exp(1j * np.angle(anchors - behind))

    def _at_ends(self, per_chain: Numbers) -> Numbers:
        """The mean of the known values of the chains that meet at each end, long ones counting most."""
        ends, weights = self.chains.ends, np.repeat(self.chains.lengths * ~np.isnan(per_chain), 2)
        sums = np.bincount(ends.ravel(), weights * np.repeat(np.nan_to_num(per_chain), 2))
        return np.asarray(sums[ends] / np.maximum(np.bincount(ends.ravel(), weights)[ends], 1e-9))

    def link_lengths_m(self) -> Numbers:
        return np.asarray(np.abs(np.diff(self.places[self.links])[:, 0]))
