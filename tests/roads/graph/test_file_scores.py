import json

import numpy as np
import pytest
from tests.geo.files import line, save, save_geojson, save_tiff
from tests.roads.graph.drawn import draw, placed_grid
from typer.testing import CliRunner

from roadseg.errors import InputError
from roadseg_pipelines.commands.predict import app

GRID = placed_grid(400)
WEST = [[(0, 100), (200, 100)], [(0, 300), (200, 300)], [(100, 0), (100, 400)]]
EAST = [[(200, 100), (400, 100)], [(200, 300), (400, 300)], [(300, 0), (300, 400)]]


def save_roads(path, lines, grid=GRID):
    return save_geojson(path, *(line(grid, *points) for points in lines))


def evaluate(predictions, labels, *flags):
    arguments = ["evaluate", "--predictions", predictions, "--labels", labels, "--json", *flags]
    return json.loads(CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout)


@pytest.fixture(params=["lines", "mask"])
def labels(request, tmp_path):
    if request.param == "lines":
        return save_roads(tmp_path / "labels.geojson", WEST + EAST)
    return save_tiff(tmp_path / "labels.tif", draw(WEST + EAST, 400, 12))


@pytest.mark.parametrize(("lines", "completeness"), [(WEST + EAST, 1), (WEST, 0.51), ([], 0)])
def test_a_road_file_is_scored_on_all_the_labels(labels, tmp_path, lines, completeness):
    scores = evaluate(save_roads(tmp_path / "roads.geojson", lines), labels)
    assert scores["completeness"] == pytest.approx(completeness, abs=0.02)
    assert scores["correctness"] == pytest.approx(1 if lines else 0, abs=0.01)
    assert (scores["apls"] > 0.97) == (completeness == 1)


def test_subset_leaves_out_labels_beyond_the_roads(tmp_path):
    labels = save_roads(tmp_path / "labels.geojson", WEST + EAST)
    assert evaluate(save_roads(tmp_path / "roads.geojson", WEST), labels, "--subset")["completeness"] > 0.99


def test_roads_on_unlabelled_ground_do_not_count(tmp_path):
    roads, mask = save_roads(tmp_path / "roads.geojson", WEST + EAST), draw(WEST, 400, 12)
    assert evaluate(roads, save_tiff(tmp_path / "all.tif", mask))["correctness"] < 0.6
    mask[:, 200:] = 7
    scores = evaluate(roads, save_tiff(tmp_path / "half.tif", mask), "--set", "data.ignore_value=7")
    assert scores["correctness"] > 0.98 and scores["apls"] > 0.9


def test_each_of_several_label_files_is_scored_on_its_own_ground(tmp_path):
    apart = (np.array(EAST) + 5000).tolist()
    save_roads(tmp_path / "labels/a.geojson", WEST)
    save_roads(tmp_path / "labels/b.geojson", apart)
    roads = save_roads(tmp_path / "roads.geojson", WEST)
    assert evaluate(roads, tmp_path / "labels")["apls"] == pytest.approx(0.5, abs=0.01)
    assert evaluate(roads, tmp_path / "labels", "--subset")["images"] == 1


def test_what_cannot_be_scored_is_refused(labels, tmp_path):
    roads = save_roads(tmp_path / "roads.geojson", WEST)
    far = save_roads(tmp_path / "far.geojson", WEST, placed_grid(400, origin=(520_000, 4_000_000)))
    plain = save(tmp_path / "plain.png", draw(WEST, 400, 12))
    for arguments, message in [
        ((far, labels), "far.geojson has no road on the ground"),
        ((roads, plain), "plain.png has no georeference"),
        ((roads, labels, "--no-graph"), "Leave out --no-graph"),
        ((roads, labels, "--threshold", 0.5), "has no effect"),
    ]:
        with pytest.raises(InputError, match=message):
            evaluate(*arguments)
