"""Score a road file against labels, as a graph. It has no pixels to score."""

from collections.abc import Iterator

import numpy as np

from roadseg.data.labels.label_set import is_vector
from roadseg.data.labels.reading import Labels
from roadseg.data.road_file import RoadFile, read_road_file
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, Reader
from roadseg.roads.graph.file_lines import centrelines, covered_ground, grid_around
from roadseg.roads.graph.ground import Ground
from roadseg.roads.graph.network import Shapes
from roadseg.roads.graph.pieces import Pieces, values_at
from roadseg.roads.graph.scores import GraphScores
from roadseg.roads.graph.tracing import trace
from roadseg.roads.metrics import PIXEL_THRESHOLD
from roadseg.settings.graph import GraphSettings

_STEP_M = 2


def score_file(
    file: RoadFile, labels: Labels, source: str, graph: GraphSettings, subset: bool
) -> dict[str, float]:
    """`subset` leaves out the labels beyond the ground that the file's roads cover."""
    scores, scored, is_reached = GraphScores(graph), 0, False
    for name, grid, drawn in _grids(file, labels, subset):
        proposal = centrelines(file.roads, grid, graph).lines
        if subset and not len(proposal):
            continue
        ground = Ground(grid, graph.assumed_resolution_m)
        with labels.open(name, grid) as mask:
            truth = centrelines(drawn.roads, grid, graph) if drawn else trace(mask, PIXEL_THRESHOLD, graph)
            sides = [_where_valid(lines, mask, ground) for lines in (proposal, truth.lines)]
        if subset and drawn:
            sides[1] = _where_valid(sides[1], covered_ground(file.roads, grid), ground)
        scores.add(sides[0], sides[1], grid)
        scored += 1
        is_reached |= len(sides[0]) > 0
    if len(file.roads) and not is_reached:
        raise InputError(f"{file.source} has no road on the ground that {source} labels. Check their CRSs.")
    return {**scores.scores(), "images": scored}


def _grids(file: RoadFile, labels: Labels, subset: bool) -> Iterator[tuple[str, Grid, RoadFile | None]]:
    """Each label file's name, the grid on which to score it, and its roads if it is a vector file."""
    for name, uri in labels.files.items():
        if not is_vector(uri):
            with labels.open(name) as mask:
                grid = mask.grid
            if grid.crs is None:
                raise InputError(
                    f"{uri} has no georeference, so the roads in {file.source} cannot be placed on it. Give "
                    "GeoTIFF masks or a vector file as labels, or evaluate the maps that were traced."
                )
            yield name, grid, None
        elif len((drawn := read_road_file(uri, labels.settings)).roads):
            # One of several files labels its own ground only. A lone file is held against all predictions.
            around = [drawn] if len(labels.files) > 1 else [file] if subset else [drawn, file]
            yield name, grid_around([own for own in around if len(own.roads)] or [drawn]), drawn
        elif len(labels.files) == 1:
            raise InputError(f"{uri} holds no road. Check the file, or name the roads in data.road_filter.")


def _where_valid(lines: Shapes, mask: Reader, ground: Ground) -> Shapes:
    pieces = Pieces.as_drawn(ground.lines_in_metres(lines), _STEP_M)
    valid = values_at(mask, ground, pieces.middles)[1]
    is_cut = np.isin(np.arange(len(lines)), pieces.lines[~valid])
    parts = ground.lines_in_pixels(pieces.shapes(valid & is_cut[pieces.lines]))
    return np.concatenate([lines[~is_cut], parts])
