"""Road lines as a graph in which routes can be measured between any two places on them."""

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from roadseg.roads.graph.network import Chains, Indices, Numbers, Places, Shapes, as_pairs, components

_SAME_PLACE_M = 0.05
_SOURCES_AT_ONCE = 64
_UNDERSHOOT_M = 1  # A hand-drawn line may stop this far short of the road that it joins.


class Routes:
    """A position on the roads is one number: its distance along all the chains, laid end to end."""

    def __init__(self, lines_m: Shapes) -> None:
        self.chains = chains = Chains(*noded_links(lines_m))
        starts = np.setdiff1d(np.arange(len(chains.points)), chains.last)
        self._segments = shapely.linestrings(as_pairs(chains.places[starts[:, None] + [0, 1]]))
        self._segment_positions = chains.metres_along[starts]
        self._tree = shapely.STRtree(self._segments)
        self.length_m = float(chains.lengths.sum())

    def places(self, positions: Numbers) -> Places:
        return np.asarray(np.interp(positions, self.chains.metres_along, self.chains.places))

    def nodes(self) -> Numbers:
        """The positions of the junctions and dead ends."""
        along = np.concatenate([self.chains.first, self.chains.last])
        once = np.unique(self.chains.points[along], return_index=True)[1]
        return np.asarray(self.chains.metres_along[along[once]])

    def cuts(self, pieces: Indices) -> Numbers:
        """The positions that cut each chain into its number of equal pieces."""
        chain = np.repeat(np.arange(len(pieces)), pieces - 1)
        number = np.arange(len(chain)) - np.searchsorted(chain, chain) + 1
        starts = self.chains.metres_along[self.chains.first]
        return np.asarray(starts[chain] + self.chains.lengths[chain] * number / pieces[chain])

    def spread(self, count: int) -> Numbers:
        """Positions that each stand for an equal share of the total length."""
        metres = (np.arange(count) + 0.5) * self.length_m / count
        totals = np.cumsum(self.chains.lengths)
        chain = np.searchsorted(totals, metres)
        return np.asarray(self.chains.metres_along[self.chains.last[chain]] - (totals[chain] - metres))

    def snap(self, places: Places, buffer_m: float) -> Numbers:
        """The nearest positions, and NaN for a place with no road within the buffer."""
        points = shapely.points(as_pairs(places))
        found, segment = self._tree.query_nearest(points, max_distance=buffer_m, all_matches=False)
        positions = np.full(len(places), np.nan)
        offsets = shapely.line_locate_point(self._segments[segment], points[found])
        positions[found] = self._segment_positions[segment] + offsets
        return positions

    def distances(self, positions: Numbers, sources: int) -> Numbers:
        """The shortest routes from the first few positions to all; infinite with no route, or for NaN."""
        result = np.full((sources, len(positions)), np.inf)
        known = np.flatnonzero(~np.isnan(positions))
        if len(known):
            graph, starts = self._graph_with(positions[known]), np.flatnonzero(known < sources)
            for batch in np.array_split(starts, len(starts) // _SOURCES_AT_ONCE + 1):
                result[known[batch, None], known] = dijkstra(graph, False, batch)[:, : len(known)]
        return result

    def _graph_with(self, positions: Numbers) -> csr_array:
        """Chains cut at these positions, which become its first nodes."""
        chains = self.chains
        firsts, lasts = chains.metres_along[chains.first], chains.metres_along[chains.last]
        # A node in the middle of each chain keeps two chains between the same junctions apart.
        added = np.concatenate([positions, (firsts + lasts) / 2])
        chain = np.searchsorted(firsts, added + 1e-6) - 1
        ends = np.unique(chains.ends, return_inverse=True)[1] + len(added)
        nodes = np.concatenate([ends[:, 0], np.arange(len(added)), ends[:, 1]])
        metres = np.concatenate([firsts, added.clip(firsts[chain], lasts[chain]), lasts])
        chain = np.concatenate([np.arange(len(firsts)), chain, np.arange(len(firsts))])
        order = np.argsort(metres, kind="stable")
        nodes, linked = nodes[order], np.diff(chain[order]) == 0
        pairs = (nodes[:-1][linked], nodes[1:][linked])
        return csr_array((np.diff(metres[order])[linked] + 1e-9, pairs), shape=(nodes.max() + 1,) * 2)


def noded_links(lines_m: Shapes) -> tuple[Places, Indices]:
    """The lines as points and the links between them, with one point wherever lines meet."""
    places, links = _join_at_shared_vertices(lines_m)
    if len(links) and (noded := _noded(places, links)) is not None:
        return _join_at_shared_vertices(noded)
    return places, links


def _noded(places: Places, links: Indices) -> Shapes | None:
    """The lines with a vertex wherever they meet, or None if they have one there already.

    An overpass becomes a junction, as it does in any map that is traced from above.
    """
    segments = np.asarray(shapely.linestrings(as_pairs(places[links])))
    tree, degrees = shapely.STRtree(segments), np.bincount(links.ravel())
    ends = np.flatnonzero(degrees == 1)
    tips = np.asarray(shapely.points(as_pairs(places[ends])))
    tip, near = tree.query(tips, "dwithin", _UNDERSHOOT_M)
    chains = Chains(places, links)
    own_link = np.zeros(len(places), np.intp)
    own_link[links.T] = np.arange(len(links))
    own_chain = chains.chain_of_link[own_link[ends[tip]]]
    apart = (chains.chain_of_link[near] != own_chain) & (chains.lengths[own_chain] > 2 * _UNDERSHOOT_M)
    tip, once = np.unique(tip[apart], return_index=True)
    if not len(tip) and not tree.query(segments, "crosses").size:
        return None
    bridges = shapely.shortest_line(tips[tip], segments[near[apart][once]])
    noded = shapely.union_all([*segments, *bridges], grid_size=_SAME_PLACE_M / 2)
    return np.asarray(shapely.get_parts(noded))


def _join_at_shared_vertices(lines_m: Shapes) -> tuple[Places, Indices]:
    xy, line = shapely.get_coordinates(lines_m, return_index=True)
    point = components(KDTree(xy).query_pairs(_SAME_PLACE_M, output_type="ndarray"), len(xy))
    links = np.column_stack([point[:-1], point[1:]])[(line[:-1] == line[1:]) & (point[:-1] != point[1:])]
    return xy[np.unique(point, return_index=True)[1]] @ np.array([1, 1j]), np.unique(np.sort(links), axis=0)
