"""Draw road lines and polygons on any georeferenced grid, at their true width on the ground."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import pyproj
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
        self.is_geographic = _is_geographic(crs)
        self.geometries = np.asarray(geometries, object)
        if self.is_geographic and len(self) and np.ptp(shapely.total_bounds(self.geometries)[::2]) > 180:
            self.geometries = _across_antimeridian(self.geometries)
        self._is_line = shapely.get_dimensions(self.geometries) == 1
        self.widths_m = np.asarray(widths_m, float)
        self.widest_m = self.widths_m.max(initial=0)
        self._tree = shapely.STRtree(self.geometries)

    def __len__(self) -> int:
        return len(self.geometries)

    def draw(self, grid: Grid, values: Bytes | None = None, background: int = 0) -> Bytes:
        """255 where a pixel's centre is on a shape, or the last such shape's own value."""
        index, shapes = self.near(grid, self._margin_px(grid))
        # Pixels are seldom square on the ground, and a CRS's units are seldom true metres.
        to_metres = grid.metres_per_pixel.T
        lines = self._is_line[index]
        on_ground = shapely.transform(shapes[lines], lambda points: points @ to_metres)
        wide = shapely.buffer(on_ground, self.widths_m[index[lines]] / 2, quad_segs=4)
        shapes[lines] = shapely.transform(wide, lambda points: points @ np.linalg.inv(to_metres))
        mask = np.full((grid.height, grid.width), background, np.uint8)
        levels = np.full(len(index), 255) if values is None else values[index]
        if (drawn := ~shapely.is_empty(shapes)).any():
            rasterize(zip(shapes[drawn], levels[drawn].tolist(), strict=True), out=mask)
        return mask

    def lines(self, grid: Grid) -> np.ndarray | None:
        """The centrelines on a grid, in its pixel coordinates; None if some roads there are polygons."""
        index, shapes = self.near(grid, 1)
        if not self._is_line[index].all():
            return None
        parts = shapely.get_parts(shapely.clip_by_rect(shapes, 0, 0, grid.width, grid.height))
        return np.asarray(parts[shapely.length(parts) > 0])

    def shapes(self, grid: Grid) -> np.ndarray:
        """The lines and polygons on a grid, in its pixel coordinates."""
        shapes = shapely.make_valid(self.near(grid, 1)[1], method="structure")
        return np.asarray(shapes[~shapely.is_empty(shapes)])

    @cached_property
    def extent(self) -> np.ndarray:
        return np.asarray(shapely.total_bounds(self.geometries))

    def _margin_px(self, grid: Grid) -> float:
        return float(self.widest_m / 2 / np.linalg.norm(grid.metres_per_pixel, axis=0).min()) + 1

    def bounds_of(self, grid: Grid, margin_px: float = 0) -> np.ndarray:
        """The box around a grid, in the roads' own coordinates."""
        outline = grid.outline(self.crs, margin_px)
        if self.is_geographic:
            outline[:, 0] = np.unwrap(outline[:, 0], period=360) + self._turn(grid)
        return np.concatenate([outline.min(axis=0), outline.max(axis=0)])

    def in_pixels(self, shapes: np.ndarray, grid: Grid) -> np.ndarray:
        """Shapes in the roads' own coordinates, on a grid."""
        turn = np.array([self._turn(grid), 0])
        return np.asarray(shapely.transform(shapes, lambda points: grid.from_crs(points - turn, self.crs)))

    def _turn(self, grid: Grid) -> float:
        """The multiple of 360 degrees that takes a grid's longitudes to those of the roads."""
        if not self.is_geographic or not len(self):
            return 0
        corner = grid.to_crs(np.zeros((1, 2)), self.crs)[0, 0]
        return 360 * round(float(self.extent[::2].mean() - corner) / 360)

    def near(self, grid: Grid, margin_px: float) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the shapes at a grid, and those shapes, cut to it and in its pixels."""
        bounds = self.bounds_of(grid, margin_px).tolist()
        index = np.sort(self._tree.query(shapely.box(*bounds)))
        # Cut first: a long straight line in one CRS is a curve in another.
        return index, self.in_pixels(shapely.clip_by_rect(self.geometries[index], *bounds), grid)


@lru_cache(maxsize=64)
def _is_geographic(crs: str) -> bool:
    return pyproj.CRS(crs).is_geographic


def _across_antimeridian(shapes: np.ndarray) -> np.ndarray:
    """Longitudes that run on without a jump, within half a turn of the shapes' middle."""
    points, owner = shapely.get_coordinates(shapes, return_index=True)
    middle = np.degrees(np.angle(np.exp(1j * np.radians(points[:, 0])).mean()))
    # Each shape follows its own first point, so that none is torn apart opposite the middle.
    starts = points[np.searchsorted(owner, owner), 0]
    starts -= 360 * np.round((starts - middle) / 360)
    points[:, 0] -= 360 * np.round((points[:, 0] - starts) / 360)
    return np.asarray(shapely.set_coordinates(shapes.copy(), points))
