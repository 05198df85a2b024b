"""Compare one scene's roads with the map's, in both directions."""

import logging
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from roadseg.arrays import Flags
from roadseg.data.road_file import RoadFile
from roadseg.geo.grid import Grid
from roadseg.roads.diff.joining import crossings, joints
from roadseg.roads.diff.matching import Side, match
from roadseg.roads.diff.scenes import Scene, Seen
from roadseg.roads.diff.shift import measure_shift
from roadseg.roads.diff.stretches import Stretches, without_gaps, without_stubs
from roadseg.roads.graph.file_lines import centrelines
from roadseg.roads.graph.ground import Ground
from roadseg.roads.graph.network import Indices, Numbers, Shapes
from roadseg.roads.graph.pieces import Pieces, values_at
from roadseg.roads.metrics import road_pixels
from roadseg.settings.diff import DiffSettings
from roadseg.settings.graph import GraphSettings

STEP_M = 2
# The map is read this far around a scene, as a road at its edge may be drawn outside.
MARGIN_M = 100

log = logging.getLogger(__name__)


class Missing(NamedTuple):
    lines: Shapes
    confidences: Numbers
    widths_m: Numbers
    joined: Flags
    """Lines x 2: which ends lie on the map."""


class Unseen(NamedTuple):
    lines: Shapes
    confidences: Numbers
    """That there is no road."""
    owners: Indices
    """The indices of the map's shapes."""


@dataclass(frozen=True)
class Comparison:
    """All lines are in the scene's pixels."""

    scene: Scene
    ground: Ground
    seen: Shapes
    mapped: Shapes
    missing: Missing
    unseen: Unseen
    shift_m: tuple[float, float]
    """How far east and north the seen roads lie of the map's."""


def with_margin(grid: Grid) -> Grid:
    """The ground on which the map is needed."""
    margin = _margin_px(grid)
    return grid.window(-margin, -margin, grid.height + 2 * margin, grid.width + 2 * margin)


def compare(scene: Scene, road_map: RoadFile, settings: DiffSettings, graph: GraphSettings) -> Comparison:
    ground = Ground(scene.grid, graph.assumed_resolution_m)
    drawn = centrelines(road_map.roads, scene.grid, graph, _margin_px(scene.grid))
    with scene.open() as seen:
        seen_m, mapped_m = ground.lines_in_metres(seen.lines), ground.lines_in_metres(drawn.lines)
        sides = Side(seen_m, seen.widths_m, settings), Side(mapped_m, drawn.widths_m, settings)
        move = measure_shift(*sides, settings)
        missing = _missing(Pieces.of(seen_m, STEP_M), *sides, move, seen, ground, settings)
        unseen = _unseen(Pieces.of(mapped_m, STEP_M), *sides, move, seen, ground, settings)
    log.info("%s: %d missing and %d unseen roads", scene.name, len(missing.lines), len(unseen.lines))
    unseen = unseen._replace(owners=drawn.owners[unseen.owners])
    return Comparison(scene, ground, seen.lines, drawn.lines, missing, unseen, (0 - move.real, 0 - move.imag))


def _missing(
    pieces: Pieces, own: Side, mapped: Side, move: complex, seen: Seen, ground: Ground, settings: DiffSettings
) -> Missing:
    found = match(pieces, own, mapped, move, settings.carriageways_m)
    valid = np.ones(len(pieces.links), bool)
    valid[~found.matched] = values_at(seen.surface, ground, pieces.middles[~found.matched])[1]
    chosen = without_gaps(pieces, ~found.matched & valid, valid)
    stops = crossings(pieces, chosen, mapped)
    chosen = without_stubs(pieces, chosen, found.clear, settings.min_length_m, stops)
    # A missing road also meets the map where it goes on as a mapped road, or has one as a branch.
    stops[pieces.links[~chosen & (found.matched | ~found.clear)]] = True
    stretches = Stretches(pieces, chosen, stops)
    ends = joints(stretches, stops, mapped, move)
    lines = stretches.lines(ends, settings.tolerance_m)
    # One junction may give two stops, with a sliver between them that the map makes needless.
    is_sliver = ~np.isnan(ends).any(axis=1) & (stretches.chains.lengths < settings.tolerance_m)
    kept = ~is_sliver & (shapely.length(lines) > 0)
    return Missing(
        ground.lines_in_pixels(lines[kept]),
        stretches.means(seen.confidences[pieces.lines])[kept],
        stretches.means(seen.widths_m[pieces.lines])[kept],
        ~np.isnan(ends[kept]),
    )


def _unseen(
    pieces: Pieces, other: Side, own: Side, move: complex, seen: Seen, ground: Ground, settings: DiffSettings
) -> Unseen:
    found = match(pieces, own, other, -move, settings.carriageways_m)
    values, valid = values_at(seen.surface, ground, pieces.middles - move)
    # A road across a paved area is seen, although no centreline was traced along it.
    unmatched = valid & ~found.matched & ~(found.clear & road_pixels(values, seen.threshold))
    chosen = without_stubs(pieces, without_gaps(pieces, unmatched, valid), found.clear, settings.min_length_m)
    # Each stretch stays within one of the map's features, whose attributes it carries.
    line_at = np.zeros(len(pieces.places), np.intp)
    line_at[pieces.links[chosen]] = pieces.lines[chosen, None]
    changes = pieces.links[chosen][line_at[pieces.links[chosen]] != pieces.lines[chosen, None]]
    stretches = Stretches(pieces, chosen, np.isin(np.arange(len(pieces.places)), changes))
    confidences = 1 - stretches.means(values / 255)
    return Unseen(ground.lines_in_pixels(stretches.lines()), confidences, stretches.owners())


def _margin_px(grid: Grid) -> int:
    return int(MARGIN_M / np.linalg.norm(grid.metres_per_pixel, axis=0).min()) + 1
