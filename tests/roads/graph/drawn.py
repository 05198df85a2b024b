"""Road maps drawn from known lines."""

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS
from rasterio.features import rasterize

from roadseg.geo.grid import Grid


def placed_grid(size, crs="EPSG:32611", origin=(500_000, 4_000_000), step=(0.5, 0.5)):
    return Grid(size, size, CRS(crs).to_wkt(), Affine(step[0], 0, origin[0], 0, -step[1], origin[1]))


def draw(lines, size, width_px, value=255):
    shapes = [shapely.LineString(line).buffer(width_px / 2) for line in lines]
    return rasterize(shapes, (size, size), default_value=value, dtype=np.uint8)


class HeldMap:
    def __init__(self, values, grid=None):
        self.values = values
        self.grid = grid or placed_grid(len(values))
        self.largest_read = 0

    def read(self, top, left, height, width):
        self.largest_read = max(self.largest_read, height * width)
        return self.values[top : top + height, left : left + width], None
