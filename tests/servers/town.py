"""Ground for the map servers to show. Drawn with GDAL and PROJ, so it shares no geometry with the product."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import rasterio
import shapely
from affine import Affine
from pyproj import Transformer
from rasterio.features import rasterize
from rasterio.transform import from_bounds
from rasterio.warp import Resampling, reproject

UTM = "EPSG:32613"
EAST, NORTH, SIDE_M, PIXEL_M = 500_000, 4_428_000, 400, 0.5
ROAD_COLOUR = (200, 60, 60)
_TO_DEGREES = Transformer.from_crs(UTM, "EPSG:4326", always_xy=True)


def degrees(east_m, south_m):
    """Longitude and latitude of a point, given from the town's north-west corner."""
    return _TO_DEGREES.transform(EAST + east_m, NORTH - south_m)


def bbox(west_m, north_m, east_m, south_m):
    return (*degrees(west_m, south_m), *degrees(east_m, north_m))


@dataclass
class Town:
    rgba: np.ndarray  # bands first
    crs: str
    transform: Affine
    ways: list  # of (tags, [(lon, lat), ...])

    def view(self, bounds, width, height):
        """RGBA of a Web Mercator box."""
        out = np.zeros((4, height, width), np.uint8)
        reproject(
            self.rgba,
            out,
            src_crs=self.crs,
            src_transform=self.transform,
            dst_crs="EPSG:3857",
            dst_transform=from_bounds(*bounds, width, height),
            resampling=Resampling.bilinear,
        )
        return np.ascontiguousarray(np.moveaxis(out, 0, 2))

    def save(self, path: Path):
        count, height, width = self.rgba.shape
        size = {"count": count, "height": height, "width": width, "dtype": "uint8"}
        with rasterio.open(path, "w", "COG", crs=self.crs, transform=self.transform, **size) as file:
            file.write(self.rgba)
        return path


def generated_town():
    """Rough green ground with red roads. The footpath and the tunnel are only in the map."""
    visible = [({"highway": "residential"}, 8, [(0, y), (SIDE_M, y + 15)]) for y in range(30, SIDE_M, 60)]
    visible.append(({"highway": "primary", "lanes": "4"}, 14, [(110, 0), (150, 200), (120, SIDE_M)]))
    visible.append(({"highway": "service", "width": "20 ft"}, 6.096, [(250, 0), (230, SIDE_M)]))
    hidden = [
        ({"highway": "footway"}, 0, [(0, 0), (SIDE_M, SIDE_M)]),
        ({"highway": "primary", "tunnel": "yes"}, 0, [(SIDE_M, 0), (0, SIDE_M)]),
    ]
    side_px = int(SIDE_M / PIXEL_M)
    surfaces = [shapely.LineString(points).buffer(width / 2) for _, width, points in visible]
    road = rasterize(surfaces, (side_px, side_px), transform=Affine.scale(PIXEL_M)) > 0
    rgb = np.where(road[..., None], ROAD_COLOUR, (60, 120, 60))
    noise = cv2.blur(np.random.default_rng(0).normal(0, 30, rgb.shape), (3, 3))
    rgba = np.dstack([rgb + noise, np.full(road.shape, 255)]).clip(0, 255).astype(np.uint8)
    ways = [(tags, [degrees(*point) for point in points]) for tags, _, points in visible + hidden]
    transform = Affine(PIXEL_M, 0, EAST, 0, -PIXEL_M, NORTH)
    return Town(np.ascontiguousarray(np.moveaxis(rgba, 2, 0)), UTM, transform, ways)


def looks_like_road(rgb):
    return rgb[..., 0] > 130
