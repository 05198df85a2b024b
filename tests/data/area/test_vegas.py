"""A real place, served as tiles and an Overpass reply, against the same place read from its files."""

import json

import cv2
import numpy as np
import rasterio
from tests.data.area.pairs import read, within_one_pixel
from tests.servers import maps
from tests.servers.town import Town

from roadseg.data.area.fetching import fetch_pairs
from roadseg.data.labels.opening import open_labels
from roadseg.geo.imagery import Imagery
from roadseg.geo.resampling import resampled
from roadseg.geo.scene import open_scene
from roadseg.settings.data import DataSettings


def test_served_and_read_from_files_agree_within_a_pixel(real_data, settings, serve, tmp_path):
    image_file, label_file = real_data / "geo" / "vegas.tif", real_data / "geo" / "vegas.geojson"
    lines = [feature["geometry"]["coordinates"] for feature in json.loads(label_file.read_text())["features"]]
    with rasterio.open(image_file) as file:
        vegas = Town(
            file.read(), file.crs, file.transform, [({"highway": "residential"}, way) for way in lines]
        )
        bounds = tuple(file.bounds)
    addresses = {
        "url": serve(maps.xyz, vegas).url + "/{z}/{x}/{y}",
        "overpass_url": serve(maps.overpass, vegas).url,
    }
    fetch_pairs(settings(bbox=bounds, resolution_m=0.3, tile_px=320, count=12, **addresses), tmp_path, None)

    with (
        open_scene(image_file, Imagery()) as scene,
        open_labels(label_file, DataSettings()) as labels,
        labels.open("vegas", scene.grid) as own_mask,
    ):
        for path in (tmp_path / "images").iterdir():
            with open_scene(path, Imagery()) as sample:
                grid, served = sample.grid, sample.read(0, 0, 320, 320)[0]
            image, mask = (resampled(own, grid).read(0, 0, 320, 320)[0] for own in (scene, own_mask))
            assert within_one_pixel(read(tmp_path / "masks" / path.name)[0][..., 0] > 127, mask > 127)
            shift, _ = cv2.phaseCorrelate(np.float32(image[..., 1]), np.float32(served[..., 1]))
            assert np.abs(shift).max() < 0.25
