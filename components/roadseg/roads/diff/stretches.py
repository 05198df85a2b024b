"""Put unmatched pieces together into stretches of road, and leave out stubs and slivers."""

import numpy as np
import shapely

from roadseg.arrays import Flags
from roadseg.roads.graph.network import Chains, Indices, Numbers, Places, Shapes, as_pairs, components
from roadseg.roads.graph.pieces import Pieces

# A road looks matched for about this far where it passes a bend of another, or crosses its surface.
_GAP_M = 14


class Stretches:
    """Chains of the chosen pieces, which end at their junctions and at the `stops` among their points."""

    def __init__(self, pieces: Pieces, chosen: Flags, stops: Flags | None = None) -> None:
        self.pieces = pieces
        self.chosen = np.flatnonzero(chosen)
        points, links = np.unique(pieces.links[chosen], return_inverse=True)
        if stops is not None:
            # Each link gets a copy of a stop for itself, so that no chain runs through.
            at_stop = stops[points][links]
            copied = points[links[at_stop]]
            links[at_stop] = len(points) + np.arange(len(copied))
            points = np.concatenate([points, copied])
        self.chains = Chains(pieces.places[points], links)
        self.ends: Indices = points[self.chains.ends]
        """Stretches x 2, as the pieces number their points."""
        self._is_vertex = points[self.chains.points] < pieces.vertex_count

    def lengths_where(self, values: Numbers | Flags) -> Numbers:
        """The sums by length of a value that each piece has."""
        weights = (self.pieces.lengths * values)[self.chosen]
        return np.bincount(self.chains.chain_of_link, weights).astype(np.float64)

    def means(self, values: Numbers) -> Numbers:
        return np.asarray(self.lengths_where(values) / self.chains.lengths)

    def pieces_of(self, kept: Flags) -> Flags:
        chosen = np.zeros(len(self.pieces.links), bool)
        chosen[self.chosen] = kept[self.chains.chain_of_link]
        return chosen

    def owners(self) -> Indices:
        """For each stretch, the line that one of its pieces comes from."""
        return self.pieces.lines[self.chosen[np.unique(self.chains.chain_of_link, return_index=True)[1]]]

    def lines(self, new_ends: Places | None = None, bend_m: float = 0) -> Shapes:
        """In metres. An end goes to its new place, unless that is NaN, in a step of about `bend_m`."""
        chains, chain = self.chains, self.chains.chain_along
        if not len(chain):
            return np.empty(0, object)
        places, inner = chains.places.copy(), np.ones(len(chain), bool)
        is_corner = self._is_vertex.copy()
        new_ends = np.full(chains.ends.shape, np.nan, np.complex128) if new_ends is None else new_ends
        for side, tips in enumerate((chains.first, chains.last)):
            moved = ~np.isnan(new_ends[:, side])
            cut_m = np.where(moved, np.maximum(bend_m - np.abs(new_ends[:, side] - places[tips]), 1e-6), 0)
            beyond = np.abs(chains.metres_along - chains.metres_along[tips][chain]) >= cut_m[chain]
            inner &= beyond
            is_corner |= moved[chain] & ~np.roll(beyond, 1 - 2 * side)
            places[tips[moved]] = new_ends[moved, side]
        kept = inner & is_corner
        kept[chains.first] = kept[chains.last] = True
        return np.asarray(shapely.linestrings(as_pairs(places[kept]), indices=chain[kept]))


def without_gaps(pieces: Pieces, unmatched: Flags, valid: Flags) -> Flags:
    """Short matched stretches between unmatched ones count as unmatched too."""
    gaps = Stretches(pieces, ~unmatched & valid)
    is_gap = np.isin(gaps.ends, pieces.links[unmatched]).all(axis=1) & (gaps.chains.lengths <= _GAP_M)
    return unmatched | gaps.pieces_of(is_gap)


def without_stubs(
    pieces: Pieces, unmatched: Flags, clear: Flags, min_length_m: float, crossings: Flags | None = None
) -> Flags:
    """Keeps each connected group that has enough road clear of the other side, less its short spurs.

    Groups end at the points that are `crossings`.
    """
    found = Stretches(pieces, unmatched, crossings)
    chains, clear_m = found.chains, found.lengths_where(clear)
    is_dead_end = (np.bincount(pieces.links.ravel())[found.ends] == 1).any(axis=1)
    is_spur = is_dead_end & (chains.degrees[chains.ends] > 2).any(axis=1) & (chains.lengths < min_length_m)
    kept = (clear_m > 0) & ~is_spur
    group = components(chains.ends[kept], len(chains.degrees))[chains.ends[:, 0]]
    # A link between two roads is no stub, and loses length to both of them.
    needed_m = np.where(np.bincount(group, is_dead_end & kept), min_length_m, min_length_m / 2)
    kept &= (np.bincount(group, clear_m * kept) >= needed_m)[group]
    if crossings is not None:
        # A road that crosses both carriageways of another also crosses the strip between them.
        kept |= (crossings[found.ends] & np.isin(found.ends, found.ends[kept])).all(axis=1)
    return found.pieces_of(kept)
