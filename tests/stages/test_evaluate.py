import json
import subprocess
import sys

import numpy as np
import pytest
from affine import Affine
from tests.stubs import noise, save_geotiff, save_png, save_predictions

from roadseg.errors import InputError
from roadseg.settings.data import DataSettings
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.stages.deliver import deliver
from roadseg.stages.evaluate import evaluate
from roadseg.stages.export import export

ROAD = np.zeros((64, 160), np.uint8)
ROAD[16:32] = 237


def scored(predictions, labels, graph=None, subset=False, **data):
    return evaluate(predictions, labels, ExportSettings(), DataSettings(**data), graph, subset=subset)


@pytest.fixture
def pairs(tmp_path):
    """One image is predicted exactly and one, with twice the road, not at all."""
    save_png(tmp_path / "labels/sat_001.png", ROAD)
    save_png(tmp_path / "labels/sat_002.png", np.vstack([ROAD, ROAD]))
    save_png(tmp_path / "maps/sat_001.png", ROAD)
    save_png(tmp_path / "maps/sat_002.png", np.vstack([ROAD, ROAD]) // 4)
    return tmp_path / "maps", tmp_path / "labels"


def test_scores_are_pooled_over_images(pairs):
    scores = scored(*pairs)
    assert (scores["patch_f1"], scores["pixel_iou"], scores["images"]) == pytest.approx((0.5, 1 / 3, 2))


@pytest.mark.parametrize("format", ["csv", "rle"])
def test_a_submission_scores_as_its_maps(pairs, tmp_path, format):
    export(pairs[0], tmp_path / "s.csv", format, ExportSettings(), GraphSettings())
    assert scored(tmp_path / "s.csv", pairs[1]) == scored(*pairs)


def test_no_image_is_left_out_silently(pairs):
    maps, labels = pairs
    (maps / "sat_002.png").rename(maps / "sat_003.png")
    with pytest.raises(InputError, match="no labels for sat_003"):
        scored(maps, labels)
    (maps / "sat_003.png").unlink()
    with pytest.raises(InputError, match="no prediction for sat_002"):
        scored(maps, labels)
    assert scored(maps, labels, subset=True)["patch_f1"] == 1


def test_ignored_pixels_count_in_no_score(tmp_path):
    truth = np.vstack([(ROAD > 0).astype(np.uint8), np.full_like(ROAD, 255)])
    maps, labels = save_png(tmp_path / "p.png", np.vstack([ROAD, ROAD])), save_png(tmp_path / "l.png", truth)
    scores = scored(maps, labels, GraphSettings(), ignore_value=255)
    assert [scores[key] for key in ("patch_f1", "pixel_iou", "correctness", "apls")] == pytest.approx([1] * 4)


def test_lines_label_a_georeferenced_map(tmp_path):
    line = {"type": "LineString", "coordinates": [[499_990, 3_999_988], [500_090, 3_999_988]]}
    crs = {"type": "name", "properties": {"name": "EPSG:32611"}}
    features = [{"type": "Feature", "properties": {}, "geometry": line}]
    (tmp_path / "roads.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "crs": crs, "features": features})
    )
    scores = scored(save_geotiff(tmp_path / "a.tif", ROAD), tmp_path / "roads.geojson", GraphSettings())
    assert min(scores["pixel_iou"], scores["apls"], scores["completeness"]) > 0.9


def test_the_command_prints_only_json_or_only_a_message(pairs):
    command = [
        sys.executable,
        "-m",
        "roadseg_pipelines",
        "evaluate",
        "--predictions",
        pairs[0],
        "--labels",
        pairs[1],
        "--json",
    ]
    done = subprocess.run([*command, "--threshold", "0.2"], capture_output=True, text=True)
    assert json.loads(done.stdout).items() >= {"patch_f1": 1, "pixel_iou": 1, "patch_accuracy": 1}.items()
    refused = subprocess.run([*command, "--threshold", "2"], capture_output=True, text=True)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "threshold cannot be '2.0'" in refused.stderr


@pytest.mark.parametrize("colours", ["gray", "viridis", "jet"])
def test_a_heat_map_is_not_taken_for_probabilities(tmp_path, colours):
    from matplotlib.image import imsave

    imsave(tmp_path / "map.png", ROAD, cmap=colours)
    files = tmp_path / "map.png", save_png(tmp_path / "mask.png", ROAD)
    if colours == "gray":
        assert scored(*files)["patch_f1"] == 1
    else:
        with pytest.raises(InputError, match="several colours"):
            scored(*files)


def test_roads_that_a_file_calls_nodata_do_not_give_an_empty_map_full_marks(tmp_path):
    mask = save_geotiff(tmp_path / "mask.tif", (ROAD > 0) * np.uint8(255), nodata=255)
    empty = save_png(tmp_path / "map.png", ROAD * 0)
    with pytest.raises(InputError, match="only background and nodata"):
        scored(empty, mask)
    assert scored(empty, mask, road_values=(255,))["patch_accuracy"] == 0.75


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:32760", Affine(0.5, 0, 819_300, 0, -0.5, 8_118_100)),
        ("EPSG:4326", Affine(5e-6, 0, 179.9985, 0, -5e-6, -17)),
        ("EPSG:4326", Affine(5e-6, 0, 244.8, 0, -5e-6, 36)),
    ],
    ids=["UTM across 180", "degrees across 180", "degrees from 0 to 360"],
)
def test_a_map_matches_its_own_graph_at_any_longitude(tmp_path, crs, transform):
    streets = np.zeros((600, 600), np.uint8)
    for start in (90, 230, 480):
        streets[start : start + 16] = streets[:, start : start + 16] = 255
    road_map = save_geotiff(tmp_path / "a.tif", streets, crs=crs, transform=transform)
    export(road_map, tmp_path / "a.geojson", "geojson", ExportSettings(), GraphSettings())
    assert "MultiLineString" in (tmp_path / "a.geojson").read_text() or transform.c == 244.8
    scores = scored(road_map, tmp_path / "a.geojson", GraphSettings())
    assert scores["apls"] > 0.99 and scores["pixel_iou"] > 0.9


def test_a_region_is_scored_by_its_maps(tmp_path):
    maps, labels = save_predictions(tmp_path / "p", {"a": ROAD}), save_png(tmp_path / "a.png", ROAD)
    deliver(maps, tmp_path / "region", ExportSettings(), GraphSettings())
    assert scored(tmp_path / "region", labels)["pixel_iou"] == 1


@pytest.mark.parametrize("format", ["csv", "masks"])
def test_an_export_is_not_blamed_for_labels_under_blank_fill(tmp_path, format):
    image, found = noise(64, 160, 3) // 2, ROAD.copy()
    image[:, 96:], found[:, 96:] = 255, 0
    for name in ("a_1", "other"):
        save_png(tmp_path / f"pairs/images/{name}.png", image)
        save_png(tmp_path / f"pairs/masks/{name}.png", ROAD)
    maps = save_predictions(tmp_path / "p", {"a_1": found, "other": found})
    export(maps, out := tmp_path / f"out.{format}", format, ExportSettings(), GraphSettings())
    assert scored(out, tmp_path / "pairs")["patch_f1"] == 1
    assert scored(out, tmp_path / "pairs", blank_fill=False)["patch_f1"] == 0.75
