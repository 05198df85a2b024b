"""Draw road lines and polygons on any georeferenced grid, at their true width on the ground."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely
from rasterio.features import rasterize

import roadseg.geo.gdal_setup  # noqa: F401
from roadseg.arrays import Bytes
from roadseg.geo.grid import Grid


class Roads:
    """Shapes with an index, so that a window costs only what it holds. Safe to share between threads."""

    def __init__(
        self, geometries: Sequence[shapely.Geometry] | np.ndarray, widths_m: Sequence[float], crs: str
    ) -> None:
        """Lines are widened by their `widths_m`, and polygons are filled as they are."""
        self.crs = crs
        self._geometries = np.asarray(geometries, object)
        self._is_line = shapely.get_dimensions(self._geometries) == 1
        self._widths_m = np.asarray(widths_m, float)
        self._widest_m = self._widths_m.max(initial=0)
        self._tree = shapely.STRtree(self._geometries)

    def __len__(self) -> int:
        return len(self._geometries)

    def draw(self, grid: Grid) -> Bytes:
        """255 where a pixel's centre is on a road."""
        index, shapes = self._near(grid, self._margin_px(grid))
        # Pixels are seldom square on the ground, and a CRS's units are seldom true metres.
        to_metres = grid.metres_per_pixel.T
        lines = self._is_line[index]
        on_ground = shapely.transform(shapes[lines], lambda points: points @ to_metres)
        wide = shapely.buffer(on_ground, self._widths_m[index[lines]] / 2, quad_segs=4)
        shapes[lines] = shapely.transform(wide, lambda points: points @ np.linalg.inv(to_metres))
        mask = np.zeros((grid.height, grid.width), np.uint8)
        if len(shapes := shapes[~shapely.is_empty(shapes)]):
            rasterize(shapes, out=mask, default_value=255)
        return mask

    def lines(self, grid: Grid) -> np.ndarray | None:
        """The centrelines on a grid, in its pixel coordinates; None if some roads there are polygons."""
        index, shapes = self._near(grid, 1)
        if not self._is_line[index].all():
            return None
        parts = shapely.get_parts(shapely.clip_by_rect(shapes, 0, 0, grid.width, grid.height))
        return np.asarray(parts[shapely.length(parts) > 0])

    def cover(self, grid: Grid) -> bool:
        """Whether a grid reaches into the box around all the roads."""
        if not len(self):
            return False
        west, south, east, north = self._bounds(grid, self._margin_px(grid))
        extent = self.extent
        return bool(west <= extent[2] and east >= extent[0] and south <= extent[3] and north >= extent[1])

    @cached_property
    def extent(self) -> np.ndarray:
        return np.asarray(shapely.total_bounds(self._geometries))

    def _margin_px(self, grid: Grid) -> float:
        return float(self._widest_m / 2 / np.linalg.norm(grid.metres_per_pixel, axis=0).min()) + 1

    def _bounds(self, grid: Grid, margin_px: float) -> tuple[float, ...]:
        outline = grid.outline(self.crs, margin_px)
        return (*outline.min(axis=0), *outline.max(axis=0))

    def _near(self, grid: Grid, margin_px: float) -> tuple[np.ndarray, np.ndarray]:
        """The shapes at a grid, cut to it and in its pixels, and their indices."""
        bounds = self._bounds(grid, margin_px)
        index = np.sort(self._tree.query(shapely.box(*bounds)))
        # Cut first: a long straight line in one CRS is a curve in another.
        shapes = shapely.clip_by_rect(self._geometries[index], *bounds)
        return index, shapely.transform(shapes, lambda points: grid.from_crs(points, self.crs))
