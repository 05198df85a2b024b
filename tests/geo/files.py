"""Small files in the real formats."""

import json

import cv2
import numpy as np
import rasterio
from affine import Affine
from PIL import Image

from roadseg.data.labels.masks import MaskSet
from roadseg.geo.grid import LON_LAT, Grid
from roadseg.geo.imagery import Imagery
from roadseg.geo.scene import open_scene

UTM = "EPSG:32611"


def place(east=0, north=0, pixel_m=0.5):
    """A transform on the UTM zone's central meridian, where its metres are all but true."""
    return Affine(pixel_m, 0, 500_000 + east, 0, -pixel_m, 4_000_000 + north)


def photo(height=48, width=64, seed=0, bands=3):
    """Smooth enough to survive JPEG, and different for each seed."""
    coarse = np.random.default_rng(seed).integers(20, 236, (height // 4, width // 4, bands), np.uint8)
    return np.atleast_3d(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR))


def road(height=48, width=64):
    mask = np.zeros((height, width), np.uint8)
    mask[16:24] = 255
    mask[:, 8:16] = 255
    return mask


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def paletted(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette([channel for colour in colours for channel in colour])
    return image


def save_tiff(path, pixels, transform=None, crs=UTM, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.atleast_3d(pixels)
    height, width, count = pixels.shape
    profile = {"dtype": pixels.dtype, "crs": crs, "transform": transform or place()} | options
    with rasterio.open(path, "w", "GTiff", width, height, count, **profile) as file:
        file.write(pixels.transpose(2, 0, 1))
    return path


def save_mosaic(path, tiles, height, width):
    """A VRT of three-band tiles, side by side."""
    bands = "".join(
        f'<VRTRasterBand dataType="Byte" band="{band}">'
        + "".join(
            f'<SimpleSource><SourceFilename relativeToVRT="1">{tile}</SourceFilename>'
            f'<SourceBand>{band}</SourceBand><SrcRect xOff="0" yOff="0" xSize="{width}" ySize="{height}"/>'
            f'<DstRect xOff="{n * width}" yOff="0" xSize="{width}" ySize="{height}"/></SimpleSource>'
            for n, tile in enumerate(tiles)
        )
        + "</VRTRasterBand>"
        for band in (1, 2, 3)
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f'<VRTDataset rasterXSize="{width * len(tiles)}" rasterYSize="{height}"><SRS>{UTM}</SRS>'
        f"<GeoTransform>{', '.join(map(str, place().to_gdal()))}</GeoTransform>{bands}</VRTDataset>"
    )
    return path


def utm_grid(height, width, transform=None):
    return Grid(height, width, rasterio.CRS.from_string(UTM).to_wkt(), transform or place())


def line(grid, *pixels, **properties):
    """A GeoJSON feature through (column, row) points."""
    coordinates = grid.to_crs(np.array(pixels, float), LON_LAT).tolist()
    geometry = {"type": "LineString", "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def save_geojson(path, *features):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}, indent=1))
    return path


def save_pairs(folder, count=3, masks="masks", first_seed=0):
    for number in range(count):
        save(folder / "images" / f"sat_{number}.png", photo(seed=first_seed + number))
        save(folder / masks / f"sat_{number}.png", road())
    return folder


def whole(reader):
    return reader.read(0, 0, reader.grid.height, reader.grid.width)


def read_image(uri, **imagery):
    with open_scene(uri, Imagery(**imagery)) as scene:
        return whole(scene)


def read_mask(uri, settings=None):
    with MaskSet([str(uri)], settings).open(str(uri)) as mask:
        return whole(mask)
