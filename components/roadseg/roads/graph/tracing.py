"""Trace a road map into centrelines that meet at shared nodes."""

from dataclasses import dataclass

import numpy as np
import shapely

from roadseg.geo.grid import Grid, Reader
from roadseg.roads.graph.cleaning import clean, ways_out
from roadseg.roads.graph.ground import Ground
from roadseg.roads.graph.network import Indices, Network, Numbers, Places, Shapes, as_pairs
from roadseg.roads.graph.skeleton import Skeleton
from roadseg.settings.graph import GraphSettings


@dataclass(frozen=True)
class RoadGraph:
    """One entry per edge. Distances are metres, or pixels if the grid is not georeferenced."""

    grid: Grid
    lines: Shapes
    """In pixel coordinates: x right and y down from the image's top left corner."""
    nodes: Indices
    """Edges x 2: the nodes at which each line starts and ends, numbered from 0."""
    lengths: Numbers
    widths: Numbers
    confidences: Numbers
    bridged_lengths: Numbers


def trace(road_map: Reader, threshold: float, settings: GraphSettings) -> RoadGraph:
    """Pixels whose probability is above the threshold are road."""
    ground = Ground(road_map.grid, settings.assumed_resolution_m)
    network = clean(Skeleton(ground, threshold, settings).read(road_map), ground, settings)
    chains = network.chains
    lines = _lines(network, ground, road_map)
    lengths = ground.lengths(lines)

    def mean_by_length(per_link: Numbers) -> Numbers:
        sums = np.bincount(chains.chain_of_link, per_link * network.link_lengths_m())
        return np.asarray(sums / np.maximum(chains.lengths, 1e-9))

    # The flat frame is true in the middle of the grid. Elsewhere widths are off by as much as lengths.
    scales = lengths / np.maximum(shapely.length(ground.lines_in_metres(lines)), 1e-9)
    # The middle of a paved area has no width that a cross-section could find.
    widths = np.where(network.chain_widths_m, network.chain_widths_m, settings.max_width_m) * scales
    confidences = mean_by_length(network.confidences[network.links].mean(axis=1) * ~network.bridged)
    bridged = mean_by_length(network.bridged.astype(np.float64)) * lengths
    # In noise, two nodes may land on one place. They are then one node, with no edge between them.
    kept = lengths > 0
    ends = shapely.get_coordinates(shapely.get_point(lines[kept, None], [0, -1])) @ [1, 1j]
    nodes = np.unique(ends, return_inverse=True)[1].reshape(-1, 2)
    return RoadGraph(
        ground.grid, lines[kept], nodes, lengths[kept], widths[kept], confidences[kept], bridged[kept]
    )


def _lines(network: Network, ground: Ground, road_map: Reader) -> Shapes:
    """Thinning bends lines near junctions and the image's edge. There they are continued straight."""
    chains = network.chains
    anchors, _ = network.headings
    degrees = chains.degrees[chains.ends]
    exits, leaving = ways_out(network, ground)
    tips = network.places[chains.ends][leaving]
    leaving[leaving] = [_has_data(road_map, ground, *way) for way in zip(tips, exits[leaving], strict=True)]
    ends = np.where(degrees > 2, _meeting_places(network), network.places[chains.ends])
    ends = np.where(leaving, exits, ends)

    bent_m = np.abs(anchors - network.places[chains.ends]) * (leaving | (degrees > 2))
    chain = chains.chain_along
    from_first = chains.metres_along - chains.metres_along[chains.first][chain]
    kept = (from_first >= bent_m[chain, 0]) & (chains.lengths[chain] - from_first >= bent_m[chain, 1])
    kept[chains.first] = kept[chains.last] = True
    places = chains.places.copy()
    places[chains.first], places[chains.last] = ends.T
    pixels = np.column_stack(ground.to_pixels(places[kept])).clip(0, [ground.grid.width, ground.grid.height])
    if not len(pixels):
        return np.empty(0, object)
    lines = shapely.linestrings(pixels, indices=chain[kept])
    simple = shapely.simplify(lines, 0.6 * ground.cell_m / abs(ground.across), preserve_topology=False)
    # Simplifying may flatten a small ring, or move its start away from its node.
    return np.asarray(np.where(chains.ends[:, 0] == chains.ends[:, 1], lines, simple))


def _has_data(road_map: Reader, ground: Ground, start: complex, stop: complex) -> bool:
    """Whether the straight way between two places is free of nodata, its last pixels aside."""
    count = int(abs(stop - start) / ground.pixel_m.min())
    x, y = ground.to_pixels(np.linspace(start, stop, count + 1, dtype=np.complex128)[: max(count - 1, 1)])
    columns, rows = (
        x.astype(int).clip(0, ground.grid.width - 1),
        y.astype(int).clip(0, ground.grid.height - 1),
    )
    top, left = int(rows.min()), int(columns.min())
    valid = road_map.read(top, left, int(rows.max()) + 1 - top, int(columns.max()) + 1 - left)[1]
    return valid is None or bool(valid[rows - top, columns - left].all())


def _meeting_places(network: Network) -> Places:
    """For each chain end, the place nearest to the straight continuations of all chains at its node."""
    chains = network.chains
    anchors, ahead = network.headings
    nodes, node = np.unique(chains.ends, return_inverse=True)
    here = network.places[chains.ends]
    normals = as_pairs(1j * ahead)
    misses = ((anchors - here) * (1j * ahead).conj()).real
    # Least squares. Short chains have unsure directions, and a pull to the old place settles parallel ones.
    weights = np.minimum(chains.lengths[:, None] / (3 * network.end_widths_m + 1), 1) ** 2
    matrices, pulls = np.tile(0.05 * np.eye(2), (len(nodes), 1, 1)), np.zeros((len(nodes), 2))
    np.add.at(matrices, node, weights[..., None, None] * normals[..., None] * normals[..., None, :])
    np.add.at(pulls, node, (weights * misses)[..., None] * normals)
    moves = (np.linalg.solve(matrices, pulls[..., None])[..., 0] @ [1, 1j])[node]
    limited = np.minimum(np.abs(moves), network.end_widths_m / 2) * np.exp(1j * np.angle(moves))
    return np.asarray(here + limited)
