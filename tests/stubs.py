"""Small inputs and stand-in models for the tests of prediction."""

import cv2
import numpy as np
import rasterio
from rasterio.transform import from_origin

from roadseg.artifacts.maps import write_map
from roadseg.artifacts.model import Architecture, ModelManifest
from roadseg.artifacts.predictions import MAPS, PredictionsManifest
from roadseg.artifacts.schema import ROADS
from roadseg.geo.grid import Grid
from roadseg.geo.imagery import Imagery
from roadseg.prediction.sources import open_predictions


def red_channel(images):
    return images[..., :1] / np.float32(255)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def save_png(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    assert cv2.imwrite(str(path), pixels[..., ::-1] if pixels.ndim == 3 else pixels)
    return path


def save_geotiff(path, pixels, pixel_m=0.5, **options):
    pixels = np.atleast_3d(pixels)
    height, width, count = pixels.shape
    place = {"crs": "EPSG:32611", "transform": from_origin(500_000, 4_000_000, pixel_m, pixel_m)}
    path.parent.mkdir(parents=True, exist_ok=True)
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype=pixels.dtype, **place | options
    ) as file:
        file.write(pixels.transpose(2, 0, 1))
    return path


def save_model(folder, resolution_m=None, **fields):
    """A manifest alone, for tests that replace `load_predictor`."""
    folder.mkdir(parents=True)
    defaults = {"credits": (), "trained_on": (), "thresholds": {}}
    ModelManifest(
        architecture=Architecture(net="logistic"),
        member={"net": "logistic"},
        labels=ROADS,
        data_digest="",
        history=(),
        kept_epoch=None,
        **defaults | {"imagery": Imagery(resolution_m=resolution_m)} | fields,
    ).write(folder)
    return folder


def save_predictions(folder, maps, validation=None, **fields):
    files = []
    folder.mkdir(parents=True, exist_ok=True)
    for name, values in maps.items():
        with write_map(folder / MAPS, name, Grid(*values.shape)) as writer:
            writer.write(0, 0, values)
        files.append(writer.file)
    if validation:
        save_predictions(folder / "validation", validation)
    PredictionsManifest(maps=tuple(files), **{"labels": ROADS} | fields).write(folder)
    return folder


def load_maps(uri, **options):
    maps = {}
    with open_predictions(uri, **options) as predictions:
        for name in predictions.names:
            with predictions.open(name) as reader:
                maps[name] = reader.read(0, 0, reader.grid.height, reader.grid.width)[0]
    return maps
