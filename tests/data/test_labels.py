import json

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from affine import Affine
from tests.geo.files import UTM, line, place, road, save, save_geojson, save_tiff, utm_grid, whole

from roadseg.data.labels.opening import open_labels
from roadseg.data.labels.reading import NotCoveredError
from roadseg.errors import InputError
from roadseg.geo.grid import LON_LAT, Grid
from roadseg.settings.data import DataSettings

GRID = utm_grid(100, 100)
ACROSS = line(GRID, (-50, 40), (150, 40))
STRIPE = np.zeros((100, 100), np.uint8)
STRIPE[32:48] = 255


def drawn(uri, grid=GRID, name="scene", **settings):
    with open_labels(uri, DataSettings(**settings)) as labels, labels.open(name, grid) as mask:
        return whole(mask)[0]


def save_layer(path, crs=UTM, layer=None, **columns):
    shape = shapely.LineString(GRID.to_crs(np.array([(-50, 40), (150, 40)]), UTM))
    data = [np.array([value]) for value in columns.values()]
    wkb = shapely.to_wkb([shape])
    pyogrio.raw.write(path, wkb, data, list(columns), crs=crs, layer=layer, geometry_type="LineString")
    return path


def test_a_lon_lat_line_is_8_m_wide_on_a_utm_raster(tmp_path):
    assert np.array_equal(drawn(save_geojson(tmp_path / "roads.geojson", ACROSS)), STRIPE)


@pytest.mark.parametrize(
    ("crs", "transform", "down_px", "across_px"),
    [
        ("EPSG:3857", Affine(1, 0, 0, 0, -1, 8_399_738), 16, 16),
        ("EPSG:4326", Affine(4.5e-6, 0, 10, 0, -4.5e-6, 60), 16, 32),
        ("EPSG:2229", Affine(1, 0, 6_500_000, 0, -1, 1_850_000), 26, 26),  # US feet
        (UTM, place() @ Affine.rotation(30), 16, 16),
    ],
)
def test_widths_are_true_metres_in_any_crs(tmp_path, crs, transform, down_px, across_px):
    grid = Grid(100, 100, rasterio.CRS.from_string(crs).to_wkt(), transform)
    cross = line(grid, (-9, 60), (109, 60)), line(grid, (60, -9), (60, 109))
    mask = drawn(save_geojson(tmp_path / "a.geojson", *cross), grid) > 0
    assert (mask[:, 5].sum(), mask[5].sum()) == (down_px, across_px)


def test_attributes_set_the_width_and_hide_tunnels(tmp_path):
    features = [
        line(GRID, (-9, 10), (109, 10), WIDTH="3 m"),
        line(GRID, (-9, 40), (109, 40), tunnel="yes"),
        line(GRID, (-9, 70), (109, 70)),
        {"type": "Feature", "properties": None, "geometry": None},
    ]
    rows = np.flatnonzero(drawn(save_geojson(tmp_path / "a.geojson", *features), road_width_m=2)[:, 50])
    assert rows.tolist() == [*range(7, 13), *range(68, 72)]


def test_polygons_are_filled_around_their_holes(tmp_path):
    ring = shapely.box(10, 10, 90, 90).difference(shapely.box(30, 30, 70, 70))
    geometry = shapely.transform(ring, lambda points: GRID.to_crs(points, LON_LAT))
    (path := tmp_path / "a.json").write_text(shapely.to_geojson(geometry))
    assert np.count_nonzero(drawn(path)) == 80 * 80 - 40 * 40
    with open_labels(path, DataSettings()) as labels:
        assert labels.names is None and labels.lines(GRID) is None


def test_windows_and_lines_agree_with_the_whole(tmp_path):
    path = save_geojson(tmp_path / "a.geojson", line(GRID, (-20, 3), (51.3, 48.7), (70, 130)))
    with open_labels(path, DataSettings()) as labels, labels.open("scene", GRID) as mask:
        pieces = [mask.read(*window)[0] for window in GRID.blocks(50)]
        assert np.array_equal(np.block([pieces[:2], pieces[2:]]), whole(mask)[0])
        (centreline,) = labels.lines(GRID)
    assert centreline.coords[1] == pytest.approx((51.3, 48.7), abs=0.01) and centreline.bounds[3] == 100


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.geojson"])
def test_projected_layers(tmp_path, name):
    assert np.array_equal(drawn(save_layer(tmp_path / name, Width=8.0), road_width_m=2), STRIPE)


def test_layers_that_cannot_be_placed_or_told_apart(tmp_path):
    save_layer(tmp_path / "a.shp")
    (tmp_path / "a.prj").unlink()
    with pytest.raises(InputError, match=r"no CRS.*\.prj"):
        drawn(tmp_path / "a.shp")
    for layer in ("rivers", "railways"):
        save_layer(tmp_path / "a.gpkg", layer=layer)
    with pytest.raises(InputError, match="rivers, railways"):
        drawn(tmp_path / "a.gpkg")
    assert np.array_equal(drawn(save_layer(tmp_path / "a.gpkg", layer="Roads")), STRIPE)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_geojson_as_windows_saves_it(tmp_path, encoding):
    text = save_geojson(tmp_path / "a.geojson", ACROSS).read_text()
    text = text.replace("LineString", "LINESTRING").replace("features", "Features")
    (tmp_path / "A.GEOJSON").write_text(text, encoding, newline="\r\n")
    assert np.array_equal(drawn(tmp_path / "A.GEOJSON"), STRIPE)


@pytest.mark.parametrize(
    ("coordinates", "cause"),
    [
        ([[36.1, -117.0], [36.2, -117.0]], "no longitude and latitude"),
        ([[500_000, 4_000_000], [500_050, 4_000_000]], "no longitude and latitude"),
        ([[8.5, 47.3], [8.6, 47.4]], "miss scene: they lie within 8.5"),
        ([[-117, 36]], "feature 1 is not valid"),
        ([["a", "b"], ["c", "d"]], "feature 1 is not valid"),
        ([], "holds no road"),
    ],
)
def test_bad_lines_name_their_cause(tmp_path, coordinates, cause):
    (tmp_path / "a.geojson").write_text(json.dumps({"type": "LineString", "coordinates": coordinates}))
    with pytest.raises(InputError, match=cause):
        drawn(tmp_path / "a.geojson")


def test_vectors_need_a_georeferenced_image(tmp_path):
    with pytest.raises(InputError, match="scene has no georeference"):
        drawn(save_geojson(tmp_path / "a.geojson", ACROSS), Grid(100, 100))


def test_a_label_raster_is_laid_on_the_image_by_its_place(tmp_path):
    path = save_tiff(tmp_path / "county.tif", STRIPE, place(east=10, north=-5))
    with open_labels(path, DataSettings()) as labels, labels.open("scene", GRID) as mask:
        coverage, valid = whole(mask)
    assert np.array_equal(coverage[10:, 20:], STRIPE[:-10, :-20])
    assert valid[10:, 20:].all() and valid.sum() == 90 * 80
    with pytest.raises(NotCoveredError):
        drawn(path, utm_grid(100, 100, place(east=900)))


def test_masks_are_found_beside_their_images(tmp_path):
    for number in (1, 2):
        save(tmp_path / f"{number}_sat.jpg", road())
        save(tmp_path / f"{number}_mask.png", road())
    with open_labels(tmp_path, DataSettings()) as labels:
        assert labels.names == ["1_mask", "2_mask"]
        assert (labels.name_for("2_SAT"), labels.name_for("3_sat")) == ("2_mask", None)


def test_a_local_crs_is_refused(tmp_path):
    save_layer(tmp_path / "site.gpkg", crs='LOCAL_CS["Site",UNIT["metre",1]]')
    with pytest.raises(InputError, match=r"site\.gpkg has a CRS with no place on Earth"):
        drawn(tmp_path / "site.gpkg")


def test_a_lossless_webp_with_metadata_keeps_its_ones(tmp_path):
    path = save(tmp_path / "scene.webp", STRIPE // 255, lossless=True, xmp=b"<x/>")
    np.testing.assert_array_equal(drawn(path), STRIPE)
