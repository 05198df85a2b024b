"""An image is read, placed and named alike by every stage."""

import json
import os

import numpy as np
import pytest
from rasterio.control import GroundControlPoint
from tests.geo.files import UTM, photo, place, road, save
from tests.geo.places import PAM, WORLD, grid_of, save_unplaced, save_with_sidecars
from tests.stubs import red_channel, save_model

from roadseg.artifacts.dataset import DatasetManifest
from roadseg.artifacts.predictions import MAPS, VALIDATION, PredictionsManifest
from roadseg.geo.grid import LON_LAT, transformer
from roadseg.settings.run import Settings
from roadseg.stages.evaluate import evaluate
from roadseg.stages.export import export
from roadseg.stages.fetch import fetch
from roadseg.stages.gather import gather
from roadseg.stages.join import join
from roadseg.stages.predict import predict

SETTINGS = Settings()


@pytest.fixture
def model(tmp_path, monkeypatch):
    """It takes what is red for road."""
    monkeypatch.setattr("roadseg.stages.predict.load_predictor", lambda *_: red_channel)
    return save_model(tmp_path / "model", 0.5)


def with_red(mask):
    return np.dstack([mask, photo(*mask.shape, bands=2)])


def iou(predictions, labels):
    return evaluate(predictions, labels, SETTINGS.export, SETTINGS.data, None)["pixel_iou"]


def test_labels_under_white_fill_count_in_no_stage(tmp_path, model):
    mask = road(96, 96)
    pixels = with_red(mask)
    pixels[48:] = 255
    save(tmp_path / "data/images/a.png", pixels)
    save(tmp_path / "data/masks/a.png", mask)
    dataset, out = tmp_path / "dataset", tmp_path / "out"
    fetch(dataset, data=tmp_path / "data", settings=SETTINGS.data, area=SETTINGS.area)
    assert DatasetManifest.read(dataset).items[0].class_shares[0] == np.mean(mask[:48] > 0)
    predict(model, tmp_path / "data/images", out, SETTINGS.predict, dataset=dataset)
    assert iou(out, tmp_path / "data/masks") == iou(out / VALIDATION, dataset) == 1


def test_a_region_keeps_the_place_that_sidecars_give(tmp_path, model):
    path = save_with_sidecars(tmp_path / "in", "A.TIF", {"A.TFW": WORLD, "A.TIF.aux.xml": PAM})
    gather(model, path.parent, tmp_path / "images", SETTINGS)
    predict(model, tmp_path / "images", tmp_path / "out", SETTINGS.predict)
    grid = grid_of(tmp_path / "out" / MAPS / "A.tif")
    assert grid.crs and grid.transform == place()


@pytest.mark.parametrize(("per_side", "curve"), [(2, 0), (3, 2e-6)])
def test_shards_of_a_scene_with_control_points_give_a_placed_road(tmp_path, model, per_side, curve):
    mask = np.zeros((2200, 120), np.uint8)
    mask[:, 52:68] = 255
    points = [
        GroundControlPoint(y, x, *(place() @ (x + curve * y * y, y)))
        for x in np.linspace(0, 120, per_side)
        for y in np.linspace(0, 2200, per_side)
    ]
    path = save_unplaced(tmp_path / "a.tif", with_red(mask), gcps=points, crs=UTM)
    for index in range(3):
        predict(model, path, tmp_path / str(index), SETTINGS.predict, part=(index, 3))
    join([tmp_path / str(index) for index in range(3)], tmp_path / "out")
    export(tmp_path / "out", tmp_path / "roads.geojson", "geojson", SETTINGS.export, SETTINGS.graph)
    (feature,) = json.loads((tmp_path / "roads.geojson").read_text())["features"]
    to_pixels = ~place()
    east_north = transformer(LON_LAT, UTM).transform(*np.array(feature["geometry"]["coordinates"]).T)
    x, y = to_pixels @ east_north
    assert x - curve * y * y == pytest.approx(60, abs=1.5) and np.ptp(y) > 2100


@pytest.mark.parametrize("format", ["csv", "rle"])
@pytest.mark.parametrize(
    "name",
    ["a\rb", "a\nb", " a ", "a\x1b", 'a,"b"', "a.tif", "é" * 124, os.fsdecode(b"caf\xe9s")],
    ids=["return", "new line", "spaces", "escape", "quotes", "suffix", "long", "not UTF-8"],
)
def test_any_name_survives_a_submission(tmp_path, model, name, format):
    for stem, mask in ((name, road()), ("other", road()[::-1].copy())):
        save(tmp_path / "data/images" / f"{stem}.tif", with_red(mask))
        save(tmp_path / "data/masks" / f"{stem}.png", mask)
    fetch(tmp_path / "dataset", data=tmp_path / "data", settings=SETTINGS.data, area=SETTINGS.area)
    gather(model, tmp_path / "data/images", tmp_path / "images", SETTINGS)
    predict(model, tmp_path / "images", tmp_path / "out", SETTINGS.predict)
    export(tmp_path / "out", tmp_path / "s.csv", format, SETTINGS.export, SETTINGS.graph)
    scores = evaluate(tmp_path / "s.csv", tmp_path / "data/masks", SETTINGS.export, SETTINGS.data, None)
    assert (scores["patch_f1"], scores["images"]) == (1, 2)
    assert all(file.isprintable() for file in PredictionsManifest.read(tmp_path / "out").maps)


def test_names_that_differ_only_in_an_inner_suffix_stay_apart(tmp_path):
    save(tmp_path / "maps/a.tif.png", road())
    save(tmp_path / "maps/a.jpg.png", road()[::-1].copy())
    export(tmp_path / "maps", tmp_path / "s.csv", "rle", SETTINGS.export, SETTINGS.graph)
    assert iou(tmp_path / "s.csv", tmp_path / "maps") == 1
