"""Graphs small enough to score on paper, in pixels of one metre, and the real files."""

import csv
import json

import numpy as np
import pytest
import shapely
from tests.roads.graph.drawn import HeldMap, placed_grid

from roadseg.data.labels.opening import open_labels
from roadseg.data.labels.road_shapes import Roads
from roadseg.geo.grid import LON_LAT, Grid
from roadseg.geo.opening import open_raster
from roadseg.roads.graph.scores import GraphScores
from roadseg.roads.graph.tracing import trace
from roadseg.settings.data import DataSettings
from roadseg.settings.graph import GraphSettings

SETTINGS = GraphSettings(assumed_resolution_m=1)
ROAD = [(0, 0), (200, 0)]
PLAIN = Grid(300, 300)


def score(proposal, truth, grid=PLAIN):
    confusion = GraphScores(SETTINGS)
    confusion.add(map(shapely.LineString, proposal), map(shapely.LineString, truth), grid)
    return tuple(confusion.scores().values())


def harmonic(a, b):
    return 2 * a * b / (a + b)


@pytest.mark.parametrize(("shift", "expected"), [(0, 1), (3.9, 1), (4.1, 0)])
def test_a_shifted_road_counts_within_the_buffer(shift, expected):
    assert score([[(0, shift), (200, shift)]], [ROAD]) == pytest.approx((expected,) * 3)


def test_a_gap_breaks_the_routes_across_it():
    # Of the 10 routes between 0, 50, 100, 150 and 200, three lie left of the gap and one right of it.
    broken = [[(0, 0), (115, 0)], [(135, 0), (200, 0)]]
    assert score(broken, [ROAD]) == pytest.approx((harmonic(0.4, 1), 188 / 200, 1), abs=0.003)
    assert score([ROAD], broken) == pytest.approx((harmonic(0.4, 1), 1, 188 / 200), abs=0.003)


def test_a_detour_costs_its_extra_length():
    # Each graph has one route, between the same ends: 24 m against 30 m.
    apls, _, _ = score([[(0, 0), (12, 9), (24, 0)]], [[(0, 0), (24, 0)]])
    assert apls == pytest.approx(harmonic(1 - 6 / 24, 1 - 6 / 30))


def test_the_shorter_of_two_roads_between_the_same_junctions_is_taken():
    road, bypass = [(0, 0), (10, 0), (34, 0), (44, 0)], [(10, 0), (22, 9), (34, 0)]
    assert score([road, bypass], [road])[0] == pytest.approx(1)


def test_a_false_side_road_spoils_half_of_the_proposals_routes():
    apls, _, _ = score([[(0, 0), (15, 0), (30, 0)], [(15, 0), (15, 20)]], [[(0, 0), (30, 0)]])
    assert apls == pytest.approx(harmonic(1, 3 / 6))


def test_freely_drawn_lines_meet_where_they_cross():
    arms = [[(100, 0), end] for end in [(0, 0), (200, 0), (100, 100), (100, -100)]]
    assert score(arms, [ROAD, [(100, 100), (100, -100)]])[0] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("shared", [1, 12, 24])
def test_a_freely_drawn_grid_may_share_some_vertices(shared):
    stops = range(50, 300, 50)
    crossings = [(x, y) for x in stops for y in stops]

    def grid(vertices):
        rows = [[(0, y), *((x, y) for x in stops if (x, y) in vertices), (300, y)] for y in stops]
        return rows + [[(x, 0), *((x, y) for y in stops if (x, y) in vertices), (x, 300)] for x in stops]

    assert score(grid(crossings), grid(crossings[:shared]))[0] == pytest.approx(1, abs=1e-3)


def test_a_side_road_that_stops_just_short_is_joined():
    joined = [[(0, 0), (77, 0), (200, 0)], [(77, 0), (77, 100)]]
    assert score(joined, [[(0, 0), (200, 0)], [(77, 0.5), (77, 100)]])[0] > 0.99


def test_images_pool_and_empty_ones_do_not_count():
    confusion, road = GraphScores(SETTINGS), [shapely.LineString(ROAD)]
    for proposal, truth in [(road, road), ([], road), ([], [])]:
        confusion.add(proposal, truth, PLAIN)
    assert confusion.scores() == pytest.approx({"apls": 0.5, "completeness": 0.5, "correctness": 1})


def test_a_large_graph_is_sampled():
    stops = range(0, 2400, 60)
    streets = [[(x, y) for x in stops] for y in stops] + [[(x, y) for y in stops] for x in stops]
    assert score(streets, streets) == pytest.approx((1, 1, 1))


@pytest.fixture
def vegas(real_data):
    with (
        open_raster(real_data / "geo/vegas.tif") as raster,
        open_labels(real_data / "geo/vegas.geojson", DataSettings()) as labels,
    ):
        return raster.grid, labels.lines(raster.grid)


@pytest.mark.parametrize("width_m", [4, 8])
def test_vegas_drawn_and_traced_back(vegas, width_m):
    grid, truth = vegas
    placed = shapely.transform(truth, lambda pixels: grid.to_crs(pixels, LON_LAT))
    mask = Roads(placed, [width_m] * len(truth), LON_LAT).draw(grid)
    graph = trace(HeldMap(mask, grid), 0.5, GraphSettings())
    apls, completeness, correctness = score(graph.lines, truth, grid)
    assert apls > 0.93 and completeness > 0.99 and correctness > 0.99
    assert np.median(graph.widths) == pytest.approx(width_m, abs=0.4)


def test_vegas_prize_entry(vegas, real_data):
    with (real_data / "geo/vegas_proposal.csv").open() as file:
        proposal = shapely.from_wkt([row["WKT_Pix"] for row in csv.DictReader(file)])
    grid, truth = vegas
    assert score(proposal, truth, grid) == pytest.approx((0.82, 0.96, 0.92), abs=0.01)


@pytest.mark.parametrize(("place", "expected"), [(99, 0.78), (990, 0.60)])
def test_openstreetmap_against_spacenet(real_data, place, expected):
    grid = placed_grid(2, "EPSG:4326", (-115.25, 36.17), (3e-6, 3e-6))

    def lines(source):
        features = json.loads((real_data / f"geo/{source}_{place}.geojson").read_bytes())["features"]
        parts = shapely.get_parts([shapely.geometry.shape(feature["geometry"]) for feature in features])
        return shapely.transform(parts, lambda degrees: grid.from_crs(degrees, LON_LAT))

    assert score(lines("osm"), lines("spacenet"), grid)[0] == pytest.approx(expected, abs=0.01)
