"""Images that are placed in other ways than a GeoTIFF is."""

import numpy as np
import rasterio
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from tests.geo.files import UTM, photo, place, save

from roadseg.geo.opening import open_raster

WORLD = "0.5\r\n0\r\n0\r\n-0.5\r\n500000.25\r\n3999999.75\r\n"
PAM = f"<PAMDataset><SRS>{UTM}</SRS></PAMDataset>"
PRJ = CRS.from_string(UTM).to_wkt(version="WKT1_ESRI")


def save_with_sidecars(folder, image, sidecars):
    path = save(folder / image, photo())
    for name, text in sidecars.items():
        (folder / name).write_text(text)
    return path


def save_unplaced(path, pixels, **options):
    with rasterio.open(path, "w", "GTiff", *pixels.shape[1::-1], 3, dtype="uint8", **options) as file:
        file.write(pixels.transpose(2, 0, 1))
    return path


def control_points(per_side, curve=0.0):
    pixels = [(x, y) for x in np.linspace(0, 64, per_side) for y in np.linspace(0, 48, per_side)]
    return [
        GroundControlPoint(y, x, *(place() @ (x + 0.2 * y + curve * y * y, y + curve * x * y)))
        for x, y in pixels
    ]


def grid_of(uri):
    with open_raster(uri) as raster:
        return raster.grid
