"""Ground that nobody labelled counts in no loss or score, and all the rest does."""

import numpy as np
import pytest
import shapely
from tests.geo.files import line, photo, place, save_geojson, save_tiff, utm_grid, whole
from tests.stages.test_fetch import Fetched

from roadseg.data.labels.opening import open_labels
from roadseg.errors import InputError
from roadseg.geo.grid import LON_LAT
from roadseg.settings.data import DataSettings
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.stages.evaluate import evaluate

SIDE = 2048
GRID = utm_grid(SIDE, SIDE)


def streets(start, stop, across=True, down=True, first=100):
    stops = range(start + first, stop + 1, 200)
    rows = [[(start, at), (stop, at)] for at in stops] * across
    return rows + [[(at, start), (at, stop)] for at in stops] * down


def saved(path, roads):
    return save_geojson(path, *(line(GRID, *points) for points in roads))


def polygons(path, *shapes):
    placed = shapely.transform(shapely.GeometryCollection(shapes), lambda xy: GRID.to_crs(xy, LON_LAT))
    path.write_text(shapely.to_geojson(placed))
    return path


def read(path, **settings):
    with open_labels(path, DataSettings(**settings)) as labels, labels.open("scene", GRID) as mask:
        return whole(mask)


PARTIAL = {
    "a corner": (streets(0, 600), [0]),
    "parallel roads": (streets(0, 600, down=False), [0]),
    "closed blocks": (streets(0, 600, first=0), [0]),
    "a ring road": (streets(0, 600, first=200), [0]),
    "the middle": (streets(800, 1400), [800]),
    "two squares": (streets(0, 600) + streets(1400, 2000), [0, 1400]),
}


@pytest.mark.parametrize("case", PARTIAL)
def test_only_the_labelled_squares_count(tmp_path, case):
    roads, starts = PARTIAL[case]
    valid = read(saved(tmp_path / "a.geojson", roads))[1]
    for start in starts:
        assert valid[start + 2 : start + 598, start + 2 : start + 598].all()
        valid[max(start - 50, 0) : start + 650, max(start - 50, 0) : start + 650] = False
    assert valid.mean() < 0.01


@pytest.mark.parametrize(
    "roads",
    [
        streets(0, SIDE),
        [[(0, 100), (SIDE, 140)]],
        [[(-50, 900), (2100, 900)], [(-50, 930), (2100, 930)]],
        [[(0, 500), (SIDE, 500)], [(700, 500), (700, SIDE)]],
        [[(0, 100), (SIDE, 100)], [(900, 100), (900, 160)]],
        [[(0, 700), (500, 500), (600, 0)]],
    ],
    ids=["a town", "one road", "a dual carriageway", "a side road", "a driveway", "a bend"],
)
def test_fields_beside_roads_that_cross_the_image_count(tmp_path, roads):
    assert read(saved(tmp_path / "a.geojson", roads))[1] is None


def test_a_strip_across_the_image_ends_where_its_roads_are_cut(tmp_path):
    roads = [[(0, 200), (SIDE, 200)], *([(x, 0), (x, 500)] for x in range(100, SIDE, 300))]
    valid = read(saved(tmp_path / "a.geojson", roads))[1]
    assert valid[:498].all() and not valid[502:].any()


def test_an_l_shaped_area_leaves_out_its_notch(tmp_path):
    rows = [[(0, at), (SIDE if at < 600 else 600, at)] for at in range(100, SIDE, 200)]
    valid = read(saved(tmp_path / "a.geojson", rows + [[point[::-1] for point in row] for row in rows]))[1]
    assert valid[:500].all() and valid[:, :500].all() and not valid[700:, 700:].any()


def test_surfaces_label_their_own_square(tmp_path):
    surfaces = shapely.buffer(shapely.linestrings(streets(0, 600)), 8, cap_style="flat")
    valid = read(polygons(tmp_path / "a.geojson", *surfaces))[1]
    assert valid[2:598, 2:598].all() and valid.sum() < 610**2


def test_a_chip_s_own_file_needs_more_than_a_dead_end(tmp_path):
    saved(tmp_path / "other.geojson", [])
    assert read(saved(tmp_path / "scene.geojson", [[(0, 100), (500, 100)]]).parent)[1] is None
    assert read(saved(tmp_path / "scene.geojson", streets(0, 600)).parent)[1].mean() < 0.1


def test_the_user_can_give_the_area(tmp_path):
    labels = saved(tmp_path / "a.geojson", streets(0, 600))
    area = polygons(tmp_path / "area.geojson", shapely.Polygon([(0, 0), (SIDE, 0), (0, SIDE)]))
    coverage, valid = read(labels, labelled_area=str(area))
    assert valid.mean() == pytest.approx(0.5, abs=0.01) and valid[0, 2000] and not valid[1100, 1100]
    raster = save_tiff(tmp_path / "mask.tif", coverage)
    assert np.array_equal(read(raster, labelled_area=str(area))[1], valid)
    with pytest.raises(InputError, match="Draw the area as polygons"):
        read(labels, labelled_area=str(labels))


def test_a_perfect_map_gets_full_marks_from_partial_labels(tmp_path):
    perfect = save_tiff(tmp_path / "map.tif", read(saved(tmp_path / "all.geojson", streets(0, SIDE)))[0])
    labels = saved(tmp_path / "a.geojson", PARTIAL["two squares"][0])
    scores = evaluate(perfect, labels, ExportSettings(), DataSettings(), GraphSettings())
    assert min(scores[key] for key in ("patch_f1", "pixel_iou", "apls", "correctness")) > 0.97


def test_a_dataset_teaches_no_road_as_background_and_says_how_it_was_read(tmp_path):
    truth = read(saved(tmp_path / "all.geojson", streets(0, SIDE)))[0]
    scene = save_tiff(tmp_path / "scene.tif", np.dstack([truth, photo(SIDE, SIDE)[..., :2]]), place())
    stream = line(GRID, (0, 0), (SIDE, SIDE), waterway="stream")
    roads = [line(GRID, *points, highway="residential") for points in streets(0, 600)]
    fetched = Fetched(tmp_path / "out", scene, save_geojson(tmp_path / "a.geojson", *roads, stream))
    for image, mask, valid in map(fetched.sample, fetched.items):
        assert np.mean((image[..., 0] != mask)[... if valid is None else valid]) < 0.001
    assert fetched.summary["features"]["left_out"] == {"waterway=stream": 1}
    assert fetched.manifest.labels.reading == "drew 6 highway=residential; left out 1 waterway=stream"
