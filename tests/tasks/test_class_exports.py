import json

import cv2
import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from hypothesis import given
from hypothesis import strategies as st
from rasterio.transform import from_origin
from tests.local.commands import in_process
from tests.stubs import save_png

from roadseg.artifacts.maps import write_map
from roadseg.artifacts.predictions import MAPS, PredictionsManifest
from roadseg.artifacts.schema import LabelClass, LabelSchema
from roadseg.classes import polygons
from roadseg.classes.metrics import ClassConfusion
from roadseg.errors import InputError
from roadseg.geo.grid import Grid

VALUES = {"land": (3, "#8429f6"), "road": (8, "#6ec1e4"), "water": (200, "#e2a929")}
NUMBERS = np.zeros((200, 200), np.uint8)
NUMBERS[:, 96:108], NUMBERS[20:60, 20:70], NUMBERS[30:40, 30:40] = 1, 2, 0
PLACE = rasterio.CRS.from_epsg(32611).to_wkt(), from_origin(500_000, 4_000_000, 0.5, 0.5)


def schema(keep=slice(None)):
    classes = [LabelClass(name=name, values=values[keep]) for name, values in VALUES.items()]
    return LabelSchema(kind="classes", classes=classes, ignored_values=(0, "#000000")[keep])


def exported(tmp_path, name, *arguments, labels=None, valid=None):
    with write_map(tmp_path / "p" / MAPS, "a", Grid(200, 200, *PLACE)) as writer:
        writer.write(0, 0, (np.eye(3) * 100 + 50).astype(np.uint8)[NUMBERS], valid)
    PredictionsManifest(maps=(writer.file,), labels=labels or schema(), credits=("Ours",)).write(
        tmp_path / "p"
    )
    in_process(["export", "--predictions", str(tmp_path / "p"), "--out", str(tmp_path / name), *arguments])
    return tmp_path / name


def test_masks_are_in_the_ids_of_the_table_or_else_its_colours(tmp_path):
    valid = np.arange(200)[:, None].repeat(200, 1) < 190
    ids = cv2.imread(
        str(exported(tmp_path, "ids", "--format", "masks", valid=valid) / "a.png"), cv2.IMREAD_UNCHANGED
    )
    assert (ids == np.array([3, 8, 200])[NUMBERS] * valid).all()
    colours = exported(tmp_path / "b", "a.png", "--format", "masks", labels=schema(slice(1, 2)))
    assert cv2.imread(str(colours), cv2.IMREAD_COLOR_RGB)[25, 25].tolist() == [0xE2, 0xA9, 0x29]


def test_a_geotiff_has_its_place_and_a_colour_table(tmp_path):
    with rasterio.open(exported(tmp_path, "a.tif", "--format", "geotiff")) as file:
        assert file.transform == PLACE[1] and file.colormap(1)[8][:3] == (0x6E, 0xC1, 0xE4)
        assert (file.read(1) == np.array([3, 8, 200])[NUMBERS]).all()


@pytest.mark.parametrize("format", ["geojson", "gpkg"])
def test_polygons_are_whole_across_blocks(tmp_path, format, monkeypatch):
    monkeypatch.setattr(polygons, "BLOCK_PX", 32)
    meta, _, shapes, (_, classes, areas) = pyogrio.raw.read(
        exported(tmp_path, f"a.{format}", "--format", format)
    )
    found = sorted(zip(classes, areas.round().tolist(), strict=True))
    assert found == [
        ("land", 25),
        ("land", pytest.approx(4300, abs=5)),
        ("land", pytest.approx(4600, abs=5)),
        ("road", pytest.approx(600, abs=1)),
        ("water", pytest.approx(475, abs=1)),
    ]
    assert meta["crs"] == {"geojson": "EPSG:4326", "gpkg": "EPSG:32611"}[format]
    assert shapely.is_valid(shapely.from_wkb(shapes)).all()


def test_one_class_becomes_a_road_graph(tmp_path):
    graph = json.loads(
        exported(tmp_path, "a.geojson", "--format", "geojson", "--road-class", "Road").read_text()
    )
    assert [round(edge["properties"]["length_m"], -1) for edge in graph["features"]] == [100]
    with pytest.raises(InputError, match=r"no class 'street'.*land, road, water"):
        exported(tmp_path / "b", "a.geojson", "--format", "geojson", "--road-class", "street")


def test_what_has_no_meaning_for_classes_is_refused(tmp_path):
    with pytest.raises(InputError, match="no format csv"):
        exported(tmp_path, "a.csv")
    with pytest.raises(InputError, match="likeliest class wins"):
        exported(tmp_path / "b", "m", "--format", "masks", "--threshold", "0.4")


def test_a_mask_that_calls_labelled_ground_void_has_missed_it(tmp_path):
    save_png(tmp_path / "truth/a.png", np.array([[3, 3, 8, 0]], np.uint8))
    save_png(tmp_path / "found/a.png", np.array([[3, 0, 8, 8]], np.uint8))
    (tmp_path / "t.csv").write_text("name,id,ignoreInEval\nland,3,0\nroad,8,0\nsea,9,0\nvoid,0,1\n")
    paths = {"predictions": "found", "labels": "truth", "classes": "t.csv"}
    scores = json.loads(
        in_process(["evaluate", "--json", *(f"--{k}={tmp_path / v}" for k, v in paths.items())])
    )
    assert scores["class_iou"] == {"land": 0.5, "road": 1, "sea": None} and scores["mean_iou"] == 0.75


@given(st.integers(0, 1000))
def test_iou_equals_a_plain_count(seed):
    random = np.random.default_rng(seed)
    values, truth = (
        random.integers(0, 256, (2, 9, 7, 3), np.uint8),
        random.integers(0, 3, (2, 9, 7), np.uint8),
    )
    valid, confusion = random.random((2, 9, 7)) < 0.8, ClassConfusion(schema())
    for image in zip(values, truth, valid, strict=True):
        confusion.add(*image)
    found, wanted = values.argmax(-1)[valid], truth[valid]
    counted = [((found == n) & (wanted == n)).sum() / ((found == n) | (wanted == n)).sum() for n in range(3)]
    assert confusion.best_iou() == pytest.approx(np.mean(counted))
