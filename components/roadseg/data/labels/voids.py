"""Find unlabelled ground of any shape: a wide area with no road, at which many roads stop."""

import cv2
import numpy as np
import shapely
from affine import Affine
from rasterio import features

from roadseg.geo.grid import Grid

CELLS = 512
"""Along the image's longer side. The two distances below are in cells."""
RADIUS = 64
AHEAD = 16
LEAST_ENDS = 4


def faced_voids(roads: np.ndarray, ends: np.ndarray, grid: Grid) -> shapely.Geometry:
    """All in the grid's pixels. `ends` are the last segments of dead ends, pointing outward."""
    if len(ends) < LEAST_ENDS or not len(roads):
        return shapely.Polygon()
    cell_px = max(grid.height, grid.width) / CELLS
    shape, scale = np.ceil(np.array([grid.height, grid.width]) / cell_px).astype(int), Affine.scale(cell_px)
    free = features.rasterize(roads, tuple(shape), 1, transform=scale, default_value=0, dtype="uint8")
    # A void is all the ground that a disc can cover without touching a road.
    centres = _distances(free) > RADIUS
    if not centres.any():
        return shapely.Polygon()
    voids = cv2.connectedComponents((_distances(~centres) <= RADIUS).view(np.uint8))[1]

    before, tips = (shapely.get_coordinates(ends).reshape(-1, 2, 2) / cell_px).transpose(1, 0, 2)
    headings = (tips - before) / np.maximum(np.linalg.norm(tips - before, axis=1, keepdims=True), 1e-9)
    probes = np.floor(tips + AHEAD * headings).astype(int)[:, ::-1]
    rows, columns = probes[((probes >= 0) & (probes < shape)).all(axis=1)].T
    faced = np.flatnonzero(np.bincount(np.asarray(voids, np.int32)[rows, columns]) >= LEAST_ENDS)
    unlabelled = np.isin(voids, faced[faced > 0])
    outlines = features.shapes(unlabelled.view(np.uint8), unlabelled, transform=scale)
    return shapely.union_all([shapely.geometry.shape(outline) for outline, _ in outlines])


def _distances(cells: np.ndarray) -> np.ndarray:
    """From each cell to the nearest that is 0."""
    return np.asarray(cv2.distanceTransform(cells.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE))
