"""From a grid's pixel coordinates to places and distances on the ground."""

import numpy as np
import shapely

from roadseg.geo.grid import LON_LAT, Grid
from roadseg.roads.graph.network import Numbers, Places, Shapes, as_pairs

CELL_M = 0.8  # Maps are thinned on cells of about this size: finer ones cost more and add only spurs.


class Ground:
    """A flat frame in metres that fits the middle of the grid, and exact geodesics for all of it."""

    def __init__(self, grid: Grid, assumed_resolution_m: float) -> None:
        self.grid = grid
        steps = grid.metres_per_pixel if grid.crs else np.eye(2) * assumed_resolution_m
        # The moves on the ground of one step along a row and of one step down a column.
        self.across, self.down = (complex(*step) for step in steps.T)
        self.pixel_m = np.abs([self.down, self.across])
        # Pairs are (rows, columns). A plain image's scale is a guess, so its cells stay within 2 pixels.
        self.cell_px = np.clip(np.round(CELL_M / self.pixel_m), 1, 32 if grid.crs else 2).astype(np.intp)
        self.cell_m = float((self.cell_px * self.pixel_m).min())

    def to_metres(self, x: Numbers, y: Numbers) -> Places:
        return np.asarray(x * self.across + y * self.down)

    def to_pixels(self, places: Places) -> tuple[Numbers, Numbers]:
        area = (self.across.conjugate() * self.down).imag
        return -(places * self.down.conjugate()).imag / area, (places * self.across.conjugate()).imag / area

    def to_edge_m(self, starts: Places, directions: Places) -> Numbers:
        """How far rays go before they leave the image."""
        axes = zip(
            self.to_pixels(starts),
            self.to_pixels(directions),
            (self.grid.width, self.grid.height),
            strict=True,
        )
        x, y = (np.where(step > 0, size - at, at) / np.maximum(np.abs(step), 1e-9) for at, step, size in axes)
        return np.asarray(np.minimum(x, y))

    def lines_in_metres(self, lines: Shapes) -> Shapes:
        return np.asarray(shapely.transform(lines, lambda pixels: as_pairs(self.to_metres(*pixels.T))))

    def lines_in_pixels(self, lines_m: Shapes) -> Shapes:
        return np.asarray(
            shapely.transform(lines_m, lambda xy: np.column_stack(self.to_pixels(xy @ [1, 1j])))
        )

    def lengths(self, lines: Shapes) -> Numbers:
        """Of lines in pixel coordinates: metres on the ellipsoid, or pixels without a georeference."""
        if not self.grid.crs or not len(lines):
            return np.asarray(shapely.length(lines))
        from pyproj import Geod  # Slow to load, and plain images need none of it.

        pixels, line = shapely.get_coordinates(lines, return_index=True)
        steps = Geod(ellps="WGS84").line_lengths(*self.grid.to_crs(pixels, LON_LAT).T)
        return np.bincount(line[1:], steps * (line[1:] == line[:-1])).astype(np.float64)
