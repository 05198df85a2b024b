import json
from functools import partial
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import osmium
import pytest
import shapely
from tests.geo.files import line, photo, save_geojson, save_tiff
from tests.roads.graph.drawn import draw, placed_grid
from tests.servers import maps
from tests.servers.loopback import Loopback
from tests.servers.town import Town
from tests.stubs import save_predictions
from typer.testing import CliRunner

from roadseg import storage
from roadseg.artifacts.diff import FILES, DiffManifest
from roadseg.artifacts.maps import write_map
from roadseg.artifacts.predictions import MAPS, PredictionsManifest
from roadseg.artifacts.run import RunManifest
from roadseg.artifacts.schema import ROADS
from roadseg.data.area.ways import OSM_CREDIT
from roadseg.errors import InputError
from roadseg.geo.grid import LON_LAT
from roadseg_pipelines.cli import app

pytest_plugins = ["tests.servers.gcs", "tests.servers.s3"]

GRID = placed_grid(400)
TEXT = '<script>alert("&")</script>\x01'
MAIN, LONG, SHORT = [(0, 100), (203, 100), (400, 100)], [(200, 100), (200, 300)], [(80, 100), (80, 20)]
GONE = [(320, 100), (320, 400)]
WAYS = [
    ({"highway": "primary"}, MAIN),
    ({"highway": "service", "name": TEXT[:-1], "rank": "7"}, GONE),
    ({"highway": "footway"}, LONG),
    ({"highway": "primary", "tunnel": "yes"}, [(0, 250), (150, 250)]),
]


def roadseg(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def degrees(points, grid=GRID):
    return grid.to_crs(np.array(points, float), LON_LAT).round(7).tolist()


def save_maps(folder, grid=GRID, lines=(MAIN, LONG, SHORT)):
    """The last 40 rows are nodata."""
    valid = np.broadcast_to(np.arange(400)[:, None] < 360, (400, 400))
    with write_map(folder / MAPS, "scene", grid) as writer:
        writer.write(0, 0, draw(lines, 400, 12, 230), valid)
    PredictionsManifest(maps=[writer.file], labels=ROADS, credits=[TEXT]).write(folder)
    return folder


def save_map(path, grid=GRID):
    return save_geojson(path, *(line(grid, *points, **tags) for tags, points in WAYS))


def save_extract(path, sign=1):
    with osmium.SimpleWriter(path) as writer:
        for way, (_, points) in enumerate(WAYS, 1):
            for node, location in enumerate(degrees(points)):
                writer.add_node(osmium.osm.mutable.Node(id=sign * (10 * way + node), location=location))
        for way, (tags, points) in enumerate(WAYS, 1):
            nodes = [sign * (10 * way + node) for node in range(len(points))]
            writer.add_way(osmium.osm.mutable.Way(id=sign * way, nodes=nodes, tags=tags))
    return path


@pytest.fixture
def predictions(tmp_path):
    return save_maps(tmp_path / "maps")


@pytest.fixture
def road_map(tmp_path):
    return save_map(tmp_path / "map.geojson")


def diff(predictions, roads, out, *flags):
    roadseg("diff", "--predictions", predictions, "--roads", roads, "--out", out, *flags)
    files = (storage.read_bytes(f"{out}/{kind}.geojson") for kind in ("missing", "unseen"))
    return [json.loads(content)["features"] for content in files]


def column(features, key):
    return [feature["properties"][key] for feature in features]


def assert_found(missing, unseen):
    assert column(missing, "rank") == [1, 2] and column(unseen, "rank") == [1]
    assert column(missing, "length_m") == pytest.approx([100, 40], abs=3)
    assert column(missing, "confidence") == pytest.approx([0.9, 0.9], abs=0.03)
    assert degrees(MAIN)[1] in missing[0]["geometry"]["coordinates"]
    assert column(unseen, "length_m") == pytest.approx([130], abs=5)
    assert column(unseen, "map_name") == [TEXT[:-1]] and column(unseen, "map_rank") == ["7"]


def test_the_diff_is_published_in_any_store(predictions, road_map, root):
    assert_found(*diff(predictions, road_map, f"{root}/out"))
    manifest = DiffManifest.read(f"{root}/out")
    assert manifest.missing.count == 2 and manifest.credits[1:] == (OSM_CREDIT,)
    assert all(b"OpenStreetMap contributors" in storage.read_bytes(f"{root}/out/{name}") for name in FILES)


@pytest.mark.parametrize(("name", "sign"), [("map.osm.pbf", 1), ("map.osm", 1), ("from_josm.osm", -1)])
def test_an_extract_is_a_map(predictions, tmp_path, name, sign):
    missing, unseen = diff(predictions, save_extract(tmp_path / name, sign), tmp_path / "out")
    assert_found(missing, unseen)
    assert column(unseen, "map_osm_id") == [2 * sign]


def test_overpass_gives_the_map_once(predictions, tmp_path):
    town = Town(None, None, None, [(tags, degrees(points)) for tags, points in WAYS])
    with Loopback(partial(maps.overpass, town)) as server:
        flags = ("--set", f"area.overpass_url={server.url}/api", "--cache", tmp_path / "cache")
        for _ in range(2):
            assert_found(*diff(predictions, "osm", tmp_path / "out", *flags))
        assert len(server.calls) == 1
        town.ways = []
        missing, unseen = diff(predictions, "osm", tmp_path / "out", *flags[:2])
    assert sum(column(missing, "length_m")) == pytest.approx(340, abs=6) and not unseen


def test_osmium_reads_the_josm_file_and_users_text_stays_text(predictions, road_map, tmp_path):
    missing, _ = diff(predictions, road_map, tmp_path / "out")
    nodes, ways, joints = {}, [], []
    for found in osmium.FileProcessor(tmp_path / "out/missing.osm"):
        assert found.id < 0
        if found.is_node():
            nodes[found.id] = [found.lon, found.lat]
            joints += [nodes[found.id]] * ("fixme" in found.tags)
        else:
            assert found.tags["highway"] == "road" and TEXT[:-1] in found.tags["source"]
            ways.append([nodes[node.ref] for node in found.nodes])
    assert ways == [feature["geometry"]["coordinates"] for feature in missing]
    assert len(joints) == 2 and degrees(MAIN)[1] in joints
    assert ElementTree.parse(tmp_path / "out/missing.osm").getroot().get("upload") == "never"

    parser, tags, texts = HTMLParser(), [], []
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed((tmp_path / "out/diff.html").read_text())
    assert "script" not in tags and tags.count("img") == 4 and sum(TEXT[:-1] in text for text in texts) == 2


@pytest.mark.parametrize("format", ["geojson", "gpkg"])
def test_a_road_file_covers_the_ground_of_its_roads_or_of_its_images(predictions, road_map, tmp_path, format):
    roads = tmp_path / f"roads.{format}"
    roadseg("export", "--predictions", predictions, "--format", format, "--out", roads)
    image = save_tiff(tmp_path / "scene.tif", photo(360, 400))
    assert_found(*diff(roads, road_map, tmp_path / "out", "--images", image))
    assert TEXT[:-1] in DiffManifest.read(tmp_path / "out").credits[0]
    missing, unseen = diff(roads, road_map, tmp_path / "out")
    assert len(missing) == 2 and column(unseen, "length_m") == pytest.approx([40], abs=6)


def test_roads_are_compared_across_the_antimeridian(tmp_path):
    grid = placed_grid(400, "EPSG:32660", (819_700, 8_140_000 - 10_000_000))
    east = grid.from_crs(np.array([[180, degrees([(0, 200)], grid)[0][1]]]), LON_LAT)[0, 0]
    grid = grid.window(0, int(east) - 260, 400, 400)
    predictions = save_maps(tmp_path / "maps", grid, [MAIN, [(200, 220), (290, 220)]])
    [missing], unseen = diff(predictions, save_map(tmp_path / "map.geojson", grid), tmp_path / "out")
    assert missing["geometry"]["type"] == "MultiLineString" and len(unseen) == 1
    assert shapely.geometry.shape(missing["geometry"]).length < 0.001


def test_a_runs_threshold_applies_but_not_the_filter_for_its_labels(road_map, tmp_path):
    run = save_maps(tmp_path / "run/predictions").parent
    (run / "config.json").write_text(json.dumps({"data": {"road_filter": ["class=road"]}}))
    RunManifest(members=("model",), weights=(1,), thresholds={"pixel": 0.95}, credits=()).write(run)
    assert diff(run, road_map, run / "diff")[0] == []
    assert_found(*diff(run, road_map, run / "diff", "--threshold", 0.5))
    missing, _ = diff(run, road_map, run / "diff", "--threshold", 0.5, "--set", "data.road_filter=all")
    assert column(missing, "length_m") == pytest.approx([40], abs=3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("plain map.geojson out", "a in plain has no georeference"),
        ("maps far.geojson out", "far.geojson has no road at the predictions"),
        ("maps absent.osm.pbf out", "absent.osm.pbf does not exist"),
        ("maps cut.osm out", "cut.osm is no whole OpenStreetMap file"),
        ("maps map.kml out", "map.kml is not a map that roadseg reads"),
        ("empty.geojson map.geojson out", "empty.geojson holds no road"),
        ("pixels.geojson map.geojson out", "pixels.geojson is in pixels"),
        ("world.geojson map.geojson out", "world.geojson lie over 2,000 km apart"),
        ("maps map.geojson maps", "would replace maps"),
        ("maps/maps map.geojson maps/maps/out", "lies in maps/maps"),
        ("maps mine/missing.geojson mine", "Will not overwrite"),
        ("maps map.geojson out --images other.tif", "other.tif is not the image of the map scene"),
        ("map.geojson map.geojson out --images other.tif", "map.geojson has no road on --images"),
        ("maps map.geojson out --cache cache", "--cache is for --roads osm"),
        ("maps map.geojson out --set area.retries=1", "area.retries has no effect"),
        ("map.geojson map.geojson out --threshold 0.4", "export.pixel_threshold has no effect"),
    ],
)
def test_bad_input_is_refused(predictions, road_map, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    far = placed_grid(400, origin=(500_000, 1_000_000))
    save_predictions(Path("plain"), {"a": draw([MAIN], 400, 12)})
    save_map(Path("far.geojson"), far)
    save_map(Path("mine/missing.geojson"))
    save_geojson(Path("empty.geojson"))
    save_geojson(Path("world.geojson"), line(GRID, *MAIN), line(far, *MAIN))
    save_tiff(Path("other.tif"), photo(400, 400), far.transform)
    Path("pixels.geojson").write_text('{"type": "FeatureCollection", "coordinate_units": "pixels"}')
    Path("cut.osm").write_bytes(save_extract(Path("whole.osm")).read_bytes()[:-40])
    with pytest.raises(InputError, match=message):
        diff(*arguments.split())
    assert not Path("out").exists()


def test_an_earlier_diff_is_not_replaced_while_it_is_an_input(predictions, road_map, tmp_path):
    diff(predictions, road_map, tmp_path / "out")
    with pytest.raises(InputError, match="which is an input"):
        diff(predictions, tmp_path / "out/missing.osm", tmp_path / "out")


def test_the_map_with_the_missing_roads_added_lacks_nothing(real_data, tmp_path):
    seen, mapped = (real_data / f"geo/{name}_990.geojson" for name in ("spacenet", "osm"))
    missing, unseen = diff(seen, mapped, tmp_path / "out")
    assert 700 < sum(column(missing, "length_m")) < 900 and not unseen
    added = [feature | {"properties": {"highway": "road"}} for feature in missing]
    whole = save_geojson(tmp_path / "whole.geojson", *json.loads(mapped.read_bytes())["features"], *added)
    assert diff(seen, whole, tmp_path / "again") == [[], []]
