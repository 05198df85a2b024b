"""Tell from a file's roads which ground was labelled, as the rest must not be taken for background.

Roads that lie together form a patch, which labels the box around it. Where labelling stopped, roads end at
a side of that box. A patch that passes through an image, and is not cut off in it, labels all of that image.
"""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from roadseg.data.labels.road_shapes import Roads
from roadseg.data.labels.voids import faced_voids
from roadseg.geo.grid import Grid

# The next three are shares of a patch's longer side.
REACH = 0.05
"""How far a patch reaches past a side at which no road ends."""
SIDE_BAND = 0.03
"""An end this near to a side lies on it, as hands and map projections are not exact."""
HULL_BAND = 0.06
"""Ends that lie deeper than this in the convex hull are never on a side."""
MIN_OUTWARD = 0.3  # The cosine between a road's heading and the way out of the box.
STRIP_ASPECT = 3
CROWD = 100
FITTING_SHARE = 0.85  # A box that keeps more than this fits well, and voids only round its corners.
# A file for one image is usually complete, dead ends and all, so it takes more to doubt it.
OWN_FILE_CUTS = 4


class _Box(NamedTuple):
    shape: shapely.Geometry
    cut_roads: int
    """How many roads end at a side that lies within the image."""
    passes: bool
    """Whether the roads pass through the image, with no sign that their labelling stopped."""


class LabelledGround:
    def __init__(self, roads: Roads) -> None:
        self._roads = roads
        shapes = roads.geometries[~shapely.is_empty(roads.geometries)]
        patch, boxes = _patches(shapely.bounds(shapes).reshape(-1, 4))
        self._tree = shapely.STRtree(shapely.box(*boxes.T))
        order = np.argsort(patch, kind="stable")
        self._hulls = shapely.convex_hull(shapely.geometrycollections(shapes[order], indices=patch[order]))
        self._has_lines = np.bincount(patch, shapely.get_dimensions(shapes) == 1) > 0
        self._ends, owner = _dead_ends(shapes, 1e-5 if roads.is_geographic else 1)  # About a metre.
        self._patch_of_end = patch[owner]
        rims = np.where(shapely.area(self._hulls), shapely.boundary(self._hulls), self._hulls)
        sizes = np.ptp(boxes.reshape(-1, 2, 2), axis=1).max(axis=1)
        self._on_rim = shapely.dwithin(
            shapely.get_point(self._ends, 1), rims[self._patch_of_end], HULL_BAND * sizes[self._patch_of_end]
        )

    def on(self, grid: Grid, own_file: bool) -> shapely.Geometry | None:
        """In the grid's pixels, or None for all of it. `own_file` means that each image has a file."""
        frame = shapely.box(*self._roads.bounds_of(grid))
        patches = self._tree.query(frame)
        if shapely.contains(self._hulls[patches], frame).any():
            return None
        found = [self._box(patch, grid) for patch in patches]
        image = shapely.box(0, 0, grid.width, grid.height)
        ground = shapely.intersection(shapely.union_all([box.shape for box in found]), image)
        if own_file and ground.area and sum(box.cut_roads for box in found) < OWN_FILE_CUTS:
            return None
        if not own_file and any(box.passes for box in found):
            ground = image
        ends = self._roads.in_pixels(self._ends[shapely.intersects(self._ends, frame)], grid)
        rest = ground.difference(faced_voids(self._roads.shapes(grid), ends, grid))
        ground = rest if rest.area < FITTING_SHARE * ground.area else ground
        return None if ground.area > 0.98 * image.area else ground

    def _box(self, patch: int, grid: Grid) -> _Box:
        pixel_m = np.linalg.norm(grid.metres_per_pixel, axis=0)
        # Sides are in metres: left, top, right, bottom.
        sides = shapely.bounds(self._roads.in_pixels(self._hulls[patch], grid)) * np.tile(pixel_m, 2)
        size, outward = sides[2:] - sides[:2], np.array([-1, -1, 1, 1])
        band = SIDE_BAND * size.max()
        far = pixel_m * (grid.width, grid.height)
        inside = outward * (sides - np.r_[0, 0, far]) < -band
        overlaps = (sides[:2] < far).all() and (sides[2:] > 0).all()
        crosses = (~inside[:2] & ~inside[2:]).any()

        ends = self._roads.in_pixels(self._ends[self._on_rim & (self._patch_of_end == patch)], grid)
        before, tips = (shapely.get_coordinates(ends).reshape(-1, 2, 2) * pixel_m).transpose(1, 0, 2)
        headings = (tips - before) / np.maximum(np.linalg.norm(tips - before, axis=1, keepdims=True), 1e-9)
        at_side = np.abs(np.tile(tips, 2) - sides) <= band
        cuts = at_side & (np.tile(headings, 2) * outward > MIN_OUTWARD)
        leaves = ((tips < band) | (tips > far - band)).any(axis=1)
        counts = np.where(inside, cuts[~leaves].sum(axis=0), cuts.sum(axis=0))
        if not self._has_lines[patch]:  # Surfaces have no ends. Only a strip's long sides are surely not cut.
            counts = np.tile(size * STRIP_ASPECT > size.max(), 2).astype(int)
        # A lone road labels the ground on both of its sides, so a thin box grows towards a square.
        reach = np.tile(np.maximum((size.max() - size) / 2, REACH * size.max()), 2)
        sides += outward * np.where(counts, 0, np.maximum(reach, self._roads.widest_m))
        within = counts * inside
        # One dead end may be a cul-de-sac. A road that bends, or forks once, may leave by neighbouring edges.
        passes = within.max() < 2 if crosses else not within.any() and 2 <= leaves.sum() <= 3
        return _Box(shapely.box(*sides / np.tile(pixel_m, 2)), int(within.sum()), bool(overlaps and passes))


def _patches(bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each shape's patch, and each patch's reach as a square. Patches whose squares meet are merged."""
    patch = np.arange(len(bounds))
    while True:
        centres = (bounds[:, :2] + bounds[:, 2:]) / 2
        half = (0.5 + REACH) * (bounds[:, 2:] - bounds[:, :2]).max(axis=1, keepdims=True)
        squares = np.hstack([centres - half, centres + half])
        boxes = shapely.box(*squares.T)
        # Long streets all meet each other, so the largest gathers them before every pair is tried.
        met = np.flatnonzero(shapely.intersects(boxes, boxes[half.argmax()]))
        is_crowded = len(met) > CROWD
        pairs = (
            np.stack([met, np.full_like(met, met[0])]) if is_crowded else shapely.STRtree(boxes).query(boxes)
        )
        graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), shape=(len(boxes),) * 2)
        count, merged = connected_components(graph, directed=False)
        if count == len(bounds):
            return patch, squares
        lows, highs = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
        np.minimum.at(lows, merged, bounds[:, :2])
        np.maximum.at(highs, merged, bounds[:, 2:])
        patch, bounds = merged[patch], np.hstack([lows, highs])


def _dead_ends(shapes: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The last segment, pointing outward, of each line that ends on no other, and the index of its shape."""
    # Routing libraries give a two-way road once in each direction.
    distinct = np.unique(shapely.to_wkb(shapely.normalize(shapes)), return_index=True)[1]
    lines = distinct[(shapely.get_dimensions(shapes[distinct]) == 1) & ~shapely.is_closed(shapes[distinct])]
    points, owner = shapely.get_coordinates(shapes[lines], return_index=True)
    first = np.searchsorted(owner, np.arange(len(lines)))
    last = np.searchsorted(owner, np.arange(len(lines)), side="right") - 1
    segments = points[np.column_stack([np.r_[first + 1, last - 1], np.r_[first, last]])]
    touching, _ = shapely.STRtree(shapes[distinct]).query(
        shapely.points(segments[:, 1]), "dwithin", tolerance
    )
    alone = np.bincount(touching, minlength=len(segments)) == 1
    return np.asarray(shapely.linestrings(segments[alone]), object), np.tile(lines, 2)[alone]
