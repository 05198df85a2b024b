"""Find where missing roads meet the map, so that they can be added to it as they are."""

import numpy as np
import shapely

from roadseg.arrays import Flags
from roadseg.roads.diff.matching import Side
from roadseg.roads.diff.stretches import Stretches
from roadseg.roads.graph.network import Places
from roadseg.roads.graph.pieces import Pieces

# A new junction this near to one of the map's nodes is that node.
_SNAP_M = 5


def crossings(pieces: Pieces, chosen: Flags, mapped: Side) -> Flags:
    """For each point, whether it is the nearest to where a chosen piece crosses a road of the map."""
    own, others = pieces.shapes(chosen), mapped.pieces.shapes()
    piece, other = shapely.STRtree(others).query(own, "intersects")
    ends = pieces.links[chosen][piece]
    apart_m = shapely.distance(shapely.get_point(own[piece, None], [0, 1]), others[other, None])
    return np.isin(np.arange(len(pieces.places)), ends[np.arange(len(ends)), apart_m.argmin(axis=1)])


def joints(missing: Stretches, stops: Flags, mapped: Side, move: complex) -> Places:
    """Stretches x 2: the place on the map at which each end belongs, and NaN for an end that is free.

    The points that are `stops` are known to meet the map. Any other does if it is within a road's reach.
    """
    lines = mapped.pieces
    points, point_of_end = np.unique(missing.ends, return_inverse=True)
    places, meets = missing.pieces.places[points], stops[points]
    for pairs in lines.near(places + move, float(mapped.reaches_m.max(initial=0))):
        meets[pairs.place[mapped.within_reach(pairs)]] = True

    found = np.full(len(points), np.nan, np.complex128)
    for pairs in lines.near(places, mapped.radius_m + abs(move)):
        nearest = pairs.where(meets[pairs.place]).nearest()
        feet = places[nearest.place] + nearest.offset
        ends = lines.links[nearest.piece]
        apart_m = np.where(ends < lines.vertex_count, np.abs(lines.places[ends] - feet[:, None]), np.inf)
        nodes = lines.places[ends[np.arange(len(ends)), apart_m.argmin(axis=1)]]
        found[nearest.place] = np.where(apart_m.min(axis=1) <= _SNAP_M, nodes, feet)
    return np.asarray(found[point_of_end])
