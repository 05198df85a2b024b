"""Vector files as their sources export them: which features are drawn."""

import numpy as np
import pyogrio
import pytest
import shapely
from tests.geo.files import UTM, line, save_geojson, utm_grid, whole

from roadseg.data.labels.opening import open_labels
from roadseg.errors import InputError
from roadseg.geo.grid import LON_LAT
from roadseg.settings.data import DataSettings

GRID = utm_grid(400, 100)


def feature(number, attributes, polygon):
    y = 20 + 40 * number
    drawn = line(GRID, (-9, y), (109, y)) | {"properties": attributes}
    if polygon:
        box = shapely.transform(shapely.box(-9, y - 5, 109, y + 5), lambda xy: GRID.to_crs(xy, LON_LAT))
        drawn["geometry"] = shapely.geometry.mapping(box)
    return drawn


def drawn_in(path, **settings):
    with open_labels(path, DataSettings(**settings)) as labels, labels.open("scene", GRID) as mask:
        return np.flatnonzero(whole(mask)[0][20::40, 50]).tolist()


def drawn(folder, *attributes, polygons=False, **settings):
    features = [feature(number, own, polygons) for number, own in enumerate(attributes)]
    return drawn_in(save_geojson(folder / "a.geojson", *features), **settings)


def column(key, *values):
    return [{key: value} for value in values]


# In each, the first two features are visible roads, and the rest are not.
SOURCES = {
    "GDAL's OSM lines": [
        {"highway": "residential", "waterway": None},
        {"highway": "service", "other_tags": '"tunnel"=>"no","name"=>"A \\"B\\""'},
        {"highway": None, "waterway": "stream"},
        {"highway": None, "other_tags": '"railway"=>"rail"'},
        {"highway": None},
        {"highway": "primary", "other_tags": '"layer"=>"-1","tunnel"=>"yes"'},
        *column("highway", "footway", "construction", "stopline"),
    ],
    "nested tags": column("tags", {"highway": "primary"}, '{"highway": "track"}', {"barrier": "fence"}),
    "OSMnx": column("highway", ["footway", "residential"], "['primary', 'trunk']", ["steps", "footway"]),
    "Geofabrik": [
        {"fclass": "track_grade2", "tunnel": "F"},
        {"fclass": "unknown", "tunnel": "F"},
        {"fclass": "primary", "tunnel": "T"},
        *column("fclass", "cycleway", "steps"),
    ],
    "Overture": [
        {"subtype": "road", "class": "living_street"},
        {"subtype": "road", "class": "unknown", "road_flags": [{"values": ["is_bridge"]}]},
        {"subtype": "road", "class": "footway"},
        {"subtype": "rail", "class": "standard_gauge"},
        {"subtype": "water", "class": None},
        {"subtype": "road", "class": "primary", "road_flags": [{"values": ["is_tunnel"], "between": None}]},
    ],
    "TIGER": column("MTFCC", "S1400", "S1200", "S1710", "R1011", "H3010", "P0001"),
    "Y and N": [{"TUNNEL": "N", "HIGHWAY": "N"}, {"TUNNEL": 0.0, "HIGHWAY": "Y"}, {"TUNNEL": "Y"}],
    "route numbers": [{"highway": "I-15"}, {"highway": None}, {"highway": None, "railway": "rail"}],
    "vector tiles": [
        *column("class", "minor", "motorway", "rail", "ferry"),
        {"class": "minor", "brunnel": "tunnel"},
    ],
    "Natural Earth": column("type", "Major Highway", "Beltway", "Ferry Route"),
    "road classes only": column("class", "Arterial", "Frontage"),
    "class numbers": column("class", 5, 6),
    "names as labels": column("label", "River Road", "Broadway"),
    "words that mislead": column(
        "type", "Forest Road", "Private Road - No Access", "Proposed Road", "Forest"
    ),
    "street suffixes": column("TYPE", "Road", "Loop"),
    "what a road lies in": column("landuse", "urban", "rural"),
    "CAD layers": column("Layer", "ROAD_CL", "ROAD_CL", "RAILWAY", "STREAM"),
    "street names": column("name", "River Road", "Railway Street"),
}


@pytest.mark.parametrize("source", SOURCES)
def test_only_visible_roads_are_drawn(tmp_path, source):
    assert drawn(tmp_path, *SOURCES[source]) == [0, 1]


@pytest.mark.parametrize("key", ["class_name", "Label", "name", "whatever"])
def test_a_labelling_tool_s_other_classes_are_left_out(tmp_path, key):
    assert drawn(tmp_path, *column(key, "Road", "building", "background", "non-road"), polygons=True) == [0]


@pytest.mark.parametrize(
    ("key", "values", "roads"),
    [
        ("class_name", ("road", "solar panel"), "road"),
        ("class", ("road", "residential"), "road"),
        ("class_id", (1, 2), "1"),
        ("DN", (255, 0), "255"),
    ],
)
def test_classes_that_may_not_be_roads_need_a_filter(tmp_path, key, values, roads):
    with pytest.raises(InputError, match=rf"{values[1]}.*data\.road_filter='{key.lower()}={roads}'"):
        drawn(tmp_path, *column(key, *values), polygons=True)
    assert drawn(tmp_path, *column(key, *values), polygons=True, road_filter=f"{key}={roads}") == [0]
    assert drawn(tmp_path, *column(key, *values), polygons=True, road_filter="all") == [0, 1]


def test_a_filter_takes_the_place_of_judging(tmp_path):
    features = [*column("highway", "primary", "footway", "track"), {"highway": "primary", "Access": "no"}]
    assert drawn(tmp_path, *features, road_filter="HIGHWAY=Footway|primary, access!=no") == [0, 1]
    with pytest.raises(InputError, match=r"names hiway, which no feature.*access; highway"):
        drawn(tmp_path, *features, road_filter="hiway=primary")
    with pytest.raises(InputError, match=r"holds no road.*left out 2 highway=primary"):
        drawn(tmp_path, *features, road_filter="highway=trunk")


def test_a_chip_is_judged_by_the_whole_set(tmp_path):
    save_geojson(tmp_path / "a.geojson", feature(0, {"highway": "primary"}, False))
    save_geojson(tmp_path / "scene.geojson", feature(1, {"highway": None}, False))
    assert drawn_in(tmp_path) == []


def test_the_lines_of_an_openstreetmap_geopackage_are_taken(tmp_path):
    shapes = shapely.linestrings([GRID.to_crs(np.array([(-9, y), (109, y)]), UTM) for y in (20, 60)])
    for layer in ("lines", "multilinestrings", "railroads"):
        classes = [np.array(["primary", None] if layer == "lines" else [None, "primary"], object)]
        options = {"crs": UTM, "layer": layer, "geometry_type": "LineString"}
        pyogrio.raw.write(tmp_path / "a.gpkg", shapely.to_wkb(shapes), classes, ["highway"], **options)
    assert drawn_in(tmp_path / "a.gpkg") == [0]
