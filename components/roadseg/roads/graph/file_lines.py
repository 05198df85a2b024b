"""Lay the roads of a vector file on a grid as centrelines, and make a grid where no image gives one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyproj
import shapely
from affine import Affine

from roadseg.data.labels.drawing import Drawing, Within
from roadseg.data.labels.labelled_ground import LabelledGround
from roadseg.data.labels.road_shapes import Roads
from roadseg.data.road_file import RoadFile
from roadseg.errors import InputError
from roadseg.geo.grid import LON_LAT, Grid, Reader, transformer
from roadseg.roads.graph.network import Indices, Numbers, Shapes
from roadseg.roads.graph.tracing import trace
from roadseg.roads.metrics import PIXEL_THRESHOLD
from roadseg.settings.graph import GraphSettings

# Across this span, a stereographic projection keeps distances true to about 1%.
MAX_SPAN_M = 2_000_000
_MARGIN_PX = 4


class FileLines(NamedTuple):
    lines: Shapes
    """In the grid's pixels."""
    widths_m: Numbers
    owners: Indices
    """For each line, the index of the shape that it comes from."""


def centrelines(roads: Roads, grid: Grid, settings: GraphSettings, margin_px: float = 0) -> FileLines:
    """Lines are kept as they are, out to the margin. Polygons are traced, within the grid."""
    index, shapes = roads.near(grid, margin_px + _MARGIN_PX)
    is_line = shapely.get_dimensions(shapes) == 1
    frame = (-margin_px, -margin_px, grid.width + margin_px, grid.height + margin_px)
    lines, part_of = shapely.get_parts(shapely.clip_by_rect(shapes[is_line], *frame), return_index=True)
    kept = shapely.length(lines) > 0
    lines, owners = lines[kept], index[is_line][part_of[kept]]
    is_surface = shapely.area(shapes) > 0
    if not is_surface.any():
        return FileLines(lines, roads.widths_m[owners], owners)
    surfaces = index[is_surface]
    drawing = Drawing(Roads(roads.geometries[surfaces], roads.widths_m[surfaces], roads.crs), grid)
    traced = trace(drawing, PIXEL_THRESHOLD, settings)
    middles = shapely.line_interpolate_point(traced.lines, 0.5, normalized=True)
    return FileLines(
        np.concatenate([lines, traced.lines]),
        np.concatenate([roads.widths_m[owners], traced.widths]),
        np.concatenate([owners, surfaces[shapely.STRtree(shapes[is_surface]).nearest(middles)]]),
    )


def covered_ground(roads: Roads, grid: Grid) -> Reader:
    """The roads as a mask that is valid within their convex hull, less any wide voids at which they stop."""
    hull = shapely.convex_hull(shapely.geometrycollections(roads.shapes(grid))).buffer(_MARGIN_PX / 2)
    ground = LabelledGround(roads).on(grid, own_file=False)
    return Within(Drawing(roads, grid), hull if ground is None else hull.intersection(ground))


def grid_around(files: Sequence[RoadFile]) -> Grid:
    """A grid of 1 m pixels, north up, that holds all the files' roads. There must be some."""
    degrees = [
        transformer(file.roads.crs, LON_LAT).transform(*shapely.get_coordinates(file.roads.geometries).T)
        for file in files
    ]
    lon, lat = np.concatenate(degrees, axis=1)
    # The mean of directions is also right across the antimeridian.
    middle = np.degrees(np.angle(np.exp(1j * np.radians(lon)).mean())), lat.mean()
    if np.isfinite(middle).all():
        crs = pyproj.CRS(proj="stere", lon_0=middle[0], lat_0=middle[1], datum="WGS84").to_wkt()
        x, y = transformer(LON_LAT, crs).transform(lon, lat)
        if max(np.ptp(x), np.ptp(y)) <= MAX_SPAN_M:
            height, width = (int(np.ptp(axis)) + 2 * _MARGIN_PX for axis in (y, x))
            return Grid(height, width, crs, Affine(1, 0, x.min() - _MARGIN_PX, 0, -1, y.max() + _MARGIN_PX))
    raise InputError(
        f"The roads of {' and '.join(file.source for file in files)} lie over {MAX_SPAN_M // 1000:,} km "
        "apart. Check the CRS, or give one place at a time."
    )
