import json

import cv2
import numpy as np
import pytest
import rasterio
from tests.stubs import load_maps, noise, save_geotiff, save_png, save_predictions

from roadseg.errors import InputError
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.stages.export import export


def exported(predictions, out, format, images=None, size=None, **settings):
    export(predictions, out, format, ExportSettings(**settings), GraphSettings(), images=images, size=size)
    return out


def test_patch_rows_run_down_each_column(tmp_path):
    values = np.zeros((20, 32), np.uint8)
    values[16:, :16], values[:16, 16:] = 90, 70
    source = save_predictions(tmp_path / "p", {"test_7": values}, thresholds={"patch": 0.3, "pixel": 0.5})
    tuned = "id,prediction\n007_0_0,0\n007_0_16,1\n007_16_0,0\n007_16_16,0\n"
    assert exported(source, tmp_path / "s.csv", "csv").read_text() == tuned
    given = exported(source, tmp_path / "s.csv", "csv", threshold=0.25).read_text()
    assert given == tuned.replace("007_16_0,0", "007_16_0,1")


@pytest.mark.parametrize(
    ("name", "format", "meant"),
    [("roads.GeoJSON", "csv", "geojson"), ("roads.tif", "masks", "geotiff"), ("roads.csv", "gpkg", "csv")],
)
def test_a_name_of_another_format_is_refused(tmp_path, name, format, meant):
    source = save_predictions(tmp_path / "p", {"a": np.zeros((16, 16), np.uint8)})
    with pytest.raises(InputError, match=f"Give --format {meant},"):
        exported(source, tmp_path / name, format)
    assert not (tmp_path / name).exists()


def test_ids_equal_the_competitions(tmp_path, real_data):
    sample = (real_data / "competition/sample_submission.csv").read_text().splitlines()
    for image in (real_data / "competition/test_set_images").rglob("*.png"):
        save_png(tmp_path / "p" / image.name, np.zeros((608, 608), np.uint8))
    rows = exported(tmp_path / "p", tmp_path / "s.csv", "csv").read_text().splitlines()
    assert [row.split(",")[0] for row in rows] == [row.split(",")[0] for row in sample]


def test_runs_go_down_columns_from_one(tmp_path):
    road = np.array([[0, 200, 0], [200, 0, 200]], np.uint8)
    source = save_predictions(tmp_path / "p", {"a": road, "b": road * 0, '=c,"d': road})
    expected = 'ImageId,EncodedPixels\na,2 2 6 1\nb,\n"\'=c,""d",2 2 6 1\n'
    assert exported(source, tmp_path / "r.csv", "rle").read_text() == expected
    assert set(load_maps(exported(tmp_path / "r.csv", tmp_path / "m", "masks", size=(2, 3)))) == {
        "a",
        "b",
        '=c,"d',
    }


@pytest.mark.parametrize("format", ["csv", "rle"])
def test_a_csv_turns_back_into_its_masks_across_blocks(tmp_path, format, monkeypatch):
    monkeypatch.setattr("roadseg.geo.grid.COLUMN_BLOCK_PIXELS", 64**2)
    mask = np.kron(noise(7, 70) > 128, np.full((16, 16), 255, np.uint8))[:100, :1111]
    mask[:, 496:528] = 255  # A run that crosses from one block of columns into the next.
    source = save_geotiff(tmp_path / "in/scene_3.tif", mask)
    table = exported(source, tmp_path / "s.csv", format)
    with rasterio.open(exported(table, tmp_path / "m", "geotiff", images=source) / "scene_3.tif") as found:
        np.testing.assert_array_equal(found.read(1), mask)
        assert found.crs == "EPSG:32611"


def test_runs_need_a_size_that_holds_them_and_a_safe_name(tmp_path):
    (tmp_path / "r.csv").write_text("ImageId,EncodedPixels\n../a,5 2\n")
    for size, message in [(None, "--size"), ((2, 2), "beyond the end"), ((3, 3), "lead out of")]:
        with pytest.raises(InputError, match=message):
            exported(tmp_path / "r.csv", tmp_path / "m", "masks", size=size)


@pytest.mark.parametrize("held_pixels", [10, 10**6])
def test_masks_are_thresholded_pngs_at_any_size(tmp_path, monkeypatch, held_pixels):
    monkeypatch.setattr("roadseg.artifacts.maps._HELD_PIXELS", held_pixels)
    values = noise(40, 50)
    folder = exported(save_geotiff(tmp_path / "a.tif", values), tmp_path / "m", "masks", pixel_threshold=0.4)
    assert sorted(path.name for path in folder.glob("[!.]*")) == ["a.png", "manifest.json"]
    np.testing.assert_array_equal(
        cv2.imread(str(folder / "a.png"), cv2.IMREAD_UNCHANGED), (values > 102) * 255
    )


def test_one_geotiff_keeps_its_grid_and_nodata(tmp_path):
    values = noise(40, 50) / np.float32(255)
    values[:10] = np.nan
    source = save_geotiff(tmp_path / "a.tif", values)
    with (
        rasterio.open(exported(source, tmp_path / "roads.tiff", "geotiff")) as found,
        rasterio.open(source) as given,
    ):
        assert found.transform == given.transform
        np.testing.assert_array_equal(found.read(1), (values > 0.5) * 255)
        np.testing.assert_array_equal(found.read_masks(1) > 0, ~np.isnan(values))


def test_a_road_becomes_a_line(tmp_path):
    values = np.zeros((100, 200), np.uint8)
    values[45:55] = 255
    out = exported(save_geotiff(tmp_path / "a.tif", values), tmp_path / "roads.geojson", "geojson")
    [road] = json.loads(out.read_text())["features"]
    assert road["properties"]["length_m"] == pytest.approx(100, abs=6)


def test_names_that_end_in_one_number_are_written_in_full(tmp_path, caplog):
    source = save_predictions(tmp_path / "p", dict.fromkeys(["a_1", "b_01"], np.zeros((16, 16), np.uint8)))
    assert exported(source, tmp_path / "s.csv", "csv").read_text().split()[1:] == ["a_1_0_0,0", "b_01_0_0,0"]
    assert "a_1 and b_01" in caplog.text


@pytest.mark.parametrize("columns", [np.s_[388:], np.s_[194:206]], ids=["at the edge", "in the middle"])
def test_no_road_is_claimed_on_nodata(tmp_path, columns):
    values = np.zeros((100, 400), np.float32)
    values[40:60] = 1
    values[:, columns] = -1
    out = exported(save_geotiff(tmp_path / "a.tif", values, nodata=-1), tmp_path / "a.geojson", "geojson")
    edges = [feature["properties"] for feature in json.loads(out.read_text())["features"]]
    assert 180 < sum(edge["length_m"] - edge["bridged_m"] for edge in edges) <= 194.5
