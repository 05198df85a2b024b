"""Web Mercator (EPSG:3857), the grid that every imagery service offers."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from rasterio.crs import CRS

from roadseg.geo.grid import Grid, Points

EPSG_CODE = "EPSG:3857"
WKT: str = CRS.from_user_input(EPSG_CODE).to_wkt()
RADIUS_M = 6_378_137.0
WORLD = 2 * math.pi * RADIUS_M
ZOOM_0_PX = 256

Bounds = tuple[float, float, float, float]


def project(degrees: Points) -> Points:
    """Nx2 longitudes and latitudes to x and y."""
    lon, lat = np.radians(degrees).T
    return np.column_stack([RADIUS_M * lon, RADIUS_M * np.arcsinh(np.tan(lat))])


def project_shape(geometry: shapely.Geometry) -> shapely.Geometry:
    return shapely.transform(geometry, project)


def to_degrees(x: float, y: float) -> tuple[float, float]:
    """Longitude and latitude."""
    return math.degrees(x / RADIUS_M), math.degrees(math.atan(math.sinh(y / RADIUS_M)))


def stretch(y: float) -> float:
    """Map units to a metre on the ground: 1 / cos(latitude)."""
    return math.cosh(y / RADIUS_M)


def zoom_pixel(zoom: int) -> float:
    """A pixel's side at a zoom level, in map units."""
    return math.ldexp(WORLD / ZOOM_0_PX, -zoom)


@dataclass(frozen=True, slots=True)
class Cell:
    """A square of pixels on the map: one sample, or one block of a whole area."""

    left: float
    top: float
    pixel: float
    """A pixel's side in map units."""
    side_px: int

    @property
    def transform(self) -> Affine:
        return Affine(self.pixel, 0, self.left, 0, -self.pixel, self.top)

    @property
    def grid(self) -> Grid:
        return Grid(self.side_px, self.side_px, WKT, self.transform)

    @property
    def centre(self) -> tuple[float, float]:
        half = self.pixel * self.side_px / 2
        return self.left + half, self.top - half

    @property
    def name(self) -> str:
        """The centre's latitude and longitude, as in 36.238863N-115.168873W."""
        lon, lat = to_degrees(*self.centre)
        return f"{abs(lat):.6f}{'NS'[lat < 0]}-{abs(lon):.6f}{'EW'[lon < 0]}"

    def bounds(self, margin_m: float = 0) -> Bounds:
        """Left, bottom, right and top."""
        side, margin = self.pixel * self.side_px, margin_m * stretch(self.top)
        return self.left - margin, self.top - side - margin, self.left + side + margin, self.top + margin

    def nearest_zoom(self, max_zoom: int) -> int:
        return min(round(math.log2(zoom_pixel(0) / self.pixel)), max_zoom)
