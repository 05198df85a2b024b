import json
import shutil
import subprocess

import numpy as np
import osmnx
import pyogrio.raw
import pytest
import shapely
from tests.roads.graph.drawn import draw, placed_grid

from roadseg.artifacts.maps import write_map
from roadseg.artifacts.predictions import MAPS, PredictionsManifest
from roadseg.artifacts.schema import ROADS
from roadseg.data.labels.opening import open_labels
from roadseg.errors import InputError
from roadseg.geo.grid import LON_LAT, Grid
from roadseg.prediction.sources import open_predictions
from roadseg.roads.graph.export import export_graph
from roadseg.settings.data import DataSettings
from roadseg.settings.graph import GraphSettings

TEE = draw([[(0, 100), (200, 100)], [(80, 100), (80, 200)]], 200, 12)
CREDIT = '© "OpenStreetMap" contributors'
UTM = placed_grid(200)  # Its corner is at 117 W, 36.14472 N.
FIJI = placed_grid(200, "EPSG:4326", (179.9997, -16.8), (5e-6, 5e-6))


def export(folder, format, grids, values=TEE):
    files = []
    for name, grid in grids.items():
        with write_map(folder / MAPS, name, grid) as writer:
            writer.write(0, 0, values)
        files.append(writer.file)
    PredictionsManifest(maps=files, labels=ROADS, credits=[CREDIT]).write(folder)
    with open_predictions(folder) as predictions:
        export_graph(predictions, folder / f"roads.{format}", format, 0.5, GraphSettings())
    return folder / f"roads.{format}"


def test_geojson_is_longitude_and_latitude_with_shared_nodes(tmp_path):
    path = export(tmp_path, "geojson", {"a": UTM})
    document = json.loads(path.read_bytes())
    assert "crs" not in document and document["credits"] == CREDIT
    bounds = shapely.from_geojson(path.read_text()).bounds
    assert bounds == pytest.approx((-117, 36.14382, -116.99889, 36.14427), abs=1e-5)
    nodes = {
        (feature["properties"][key], *feature["geometry"]["coordinates"][index])
        for feature in document["features"]
        for key, index in (("from_node", 0), ("to_node", -1))
    }
    assert sorted(node[0] for node in nodes) == [0, 1, 2, 3]
    lengths = sorted(feature["properties"]["length_m"] for feature in document["features"])
    assert lengths == pytest.approx([40, 50, 60], abs=0.5)


def test_a_road_is_cut_at_the_antimeridian(tmp_path):
    features = json.loads(export(tmp_path, "geojson", {"fiji": FIJI}).read_bytes())["features"]
    parts = shapely.get_parts([shapely.geometry.shape(feature["geometry"]) for feature in features])
    assert len(parts) == 4 and shapely.length(parts).sum() == pytest.approx(300 * 5e-6, rel=0.02)
    assert np.abs(shapely.get_coordinates(parts)).max() == 180


def test_a_plain_image_gives_pixels_and_says_so(tmp_path, caplog):
    path = export(tmp_path, "geojson", {"a": Grid(200, 200)})
    document = json.loads(path.read_bytes())
    assert document["coordinate_units"] == "pixels" and "pixel coordinates" in caplog.text
    assert shapely.from_geojson(path.read_text()).bounds == pytest.approx((0, 100, 200, 200), abs=1)
    assert sum(f["properties"]["length_px"] for f in document["features"]) == pytest.approx(300, abs=1)


def test_maps_in_different_crs_share_a_geopackage_but_no_node(tmp_path):
    path = export(tmp_path, "gpkg", {"a": UTM, "b": placed_grid(200, "EPSG:32612")})
    meta, _, shapes, (images, starts, ends, *_) = pyogrio.raw.read(path, layer="roads")
    assert meta["crs"] == "EPSG:4326" and images.tolist() == ["a"] * 3 + ["b"] * 3
    assert len({*starts, *ends}) == 8
    assert shapely.bounds(shapely.from_wkb(shapes))[:, 0].round().tolist() == [-117] * 3 + [-111] * 3


@pytest.mark.parametrize("second", [UTM, placed_grid(200, "EPSG:32612"), FIJI])
def test_a_geopackage_has_each_node_where_its_edges_end(tmp_path, second):
    path = export(tmp_path, "gpkg", {"a": UTM, "b": second})
    assert pyogrio.list_layers(path)[:, 0].tolist() == ["roads", "nodes"]
    _, _, points, (images, numbers, degrees) = pyogrio.raw.read(path, layer="nodes")
    assert numbers.tolist() == list(range(8)) and images.tolist() == ["a"] * 4 + ["b"] * 4
    assert sorted(degrees) == [1] * 6 + [3] * 2
    _, _, lines, (_, starts, ends, *_) = pyogrio.raw.read(path, layer="roads")
    for nodes in (starts, ends):
        assert shapely.touches(shapely.from_wkb(points)[nodes], shapely.from_wkb(lines)).all()


def test_a_geopackage_is_read_as_labels(tmp_path):
    with open_labels(export(tmp_path, "gpkg", {"a": UTM}), DataSettings()) as labels:
        assert shapely.length(labels.lines(UTM)).sum() == pytest.approx(300, abs=1)


@pytest.mark.parametrize("grid", [UTM, FIJI])
def test_osmnx_routes_on_graphml_in_both_directions(tmp_path, grid):
    graph = osmnx.load_graphml(export(tmp_path, "graphml", {"<a&\x01>": grid}))
    assert graph.graph["credits"] == CREDIT
    corners = grid.to_crs(np.array([[200.0, 100], [80, 200]]), LON_LAT)
    east, south = osmnx.nearest_nodes(graph, *corners.T)
    for start, end in ((east, south), (south, east)):
        edges = osmnx.routing.route_to_gdf(graph, osmnx.shortest_path(graph, start, end))
        assert edges["length"].sum() == pytest.approx(220 * grid.resolution_m, rel=0.02)
        assert edges.geometry.iloc[0].coords[0] == (graph.nodes[start]["x"], graph.nodes[start]["y"])
    assert osmnx.basic_stats(graph)["street_length_total"] == pytest.approx(300 * grid.resolution_m, rel=0.02)
    assert len(osmnx.add_edge_travel_times(osmnx.add_edge_speeds(graph, fallback=30)).edges) == 6


def test_a_map_with_no_road_gives_empty_layers_and_an_empty_graph(tmp_path):
    path = export(tmp_path / "a", "gpkg", {"a": UTM}, TEE * 0)
    assert [pyogrio.read_info(path, layer=name)["features"] for name in ("roads", "nodes")] == [0, 0]
    assert not osmnx.load_graphml(export(tmp_path / "b", "graphml", {"a": UTM}, TEE * 0))


def test_graphml_of_a_plain_image_routes_in_pixels(tmp_path):
    graph = osmnx.load_graphml(export(tmp_path, "graphml", {"a": Grid(200, 200)}))
    assert graph.size(weight="length") == pytest.approx(2 * 300, abs=2)


def test_plain_and_georeferenced_maps_are_refused_together(tmp_path):
    with pytest.raises(InputError, match="a is georeferenced and b is not"):
        export(tmp_path, "geojson", {"a": UTM, "b": Grid(200, 200)})


@pytest.mark.skipif(not shutil.which("ogrinfo"), reason="GDAL's tools are not installed")
@pytest.mark.parametrize(
    ("format", "grid", "values", "expected"),
    [
        ("geojson", UTM, TEE, ["Feature Count: 3", "Extent: (-117.000000, 36.1438"]),
        ("gpkg", UTM, TEE, ["Feature Count: 3", "Extent: (500000.000000, 3999900.", "UTM zone 11N", CREDIT]),
        ("gpkg", Grid(200, 200), TEE, ["pixel coordinates", "ENGCRS", "length_px"]),
        ("geojson", UTM, TEE * 0, ["Feature Count: 0"]),
        ("gpkg", UTM, TEE * 0, ["Feature Count: 0", "length_m"]),
    ],
)
def test_ogrinfo_accepts_the_file(tmp_path, format, grid, values, expected):
    path = export(tmp_path, format, {"a": grid}, values)
    result = subprocess.run(["ogrinfo", "-so", "-al", path], capture_output=True, text=True, check=True)
    assert not result.stderr
    assert [text for text in expected if text not in result.stdout] == []
