import cv2
import numpy as np
import pytest
import shapely
from hypothesis import example, given
from hypothesis import strategies as st
from pyproj import Geod
from tests.roads.graph.drawn import HeldMap, draw, placed_grid

from roadseg.geo.grid import LON_LAT, Grid
from roadseg.roads.graph import skeleton
from roadseg.roads.graph.tracing import trace
from roadseg.settings.graph import GraphSettings

ACROSS = [(0, 200), (400, 200)]
DOWN = [(150, 0), (150, 400)]


def traced(values, grid=None, threshold=0.5, **settings):
    return trace(HeldMap(values, grid), threshold, GraphSettings(**settings))


def degrees(graph):
    return sorted(np.bincount(graph.nodes.ravel()).tolist())


def test_a_crossing_is_four_straight_edges_at_one_node():
    graph = traced(draw([ACROSS, DOWN], 400, 16, value=204))
    assert degrees(graph) == [1, 1, 1, 1, 4]
    assert sorted(graph.lengths) == pytest.approx([75, 100, 100, 125], abs=0.5)
    assert graph.widths == pytest.approx(8, abs=0.4)
    assert graph.confidences == pytest.approx(0.8, abs=0.01)
    truth = shapely.MultiLineString([ACROSS, DOWN])
    assert shapely.hausdorff_distance(shapely.multilinestrings(graph.lines), truth) < 1


@pytest.mark.parametrize("angle", [10, 30, 45, 60, 100, 135])
@pytest.mark.parametrize("width_px", [2, 12, 40])
def test_a_road_at_any_angle_runs_from_edge_to_edge(angle, width_px):
    road = shapely.affinity.rotate(shapely.LineString([(-200, 210), (600, 210)]), angle)
    inside = shapely.clip_by_rect(road, 0, 0, 400, 400)
    graph = traced(draw([road], 400, width_px))
    assert graph.lengths == pytest.approx([inside.length / 2], rel=0.02)
    assert graph.widths == pytest.approx([width_px / 2], abs=0.7)


@pytest.mark.parametrize(
    ("crs", "origin", "step"),
    [
        ("EPSG:4326", (18, 60), (6e-6, 6e-6)),
        ("EPSG:3857", (2e6, 8.4e6), (1, 1)),
        ("EPSG:2229", (6.5e6, 1.8e6), (1.5, 1.5)),  # US feet
        ("EPSG:32633", (5e5, 6e6), (0.5, -0.5)),  # South up
    ],
)
@pytest.mark.parametrize(
    ("line", "side"), [(ACROSS, [(200, 190), (200, 210)]), (DOWN, [(0, 200), (20, 200)])]
)
def test_distances_are_true_metres_in_any_crs(crs, origin, step, line, side):
    grid = placed_grid(400, crs, origin, step)
    length, width = (
        Geod(ellps="WGS84").line_length(*grid.to_crs(np.array(p), LON_LAT).T) for p in (line, side)
    )
    graph = traced(draw([line], 400, 20), grid)
    assert graph.lengths == pytest.approx([length], rel=0.002)
    assert graph.widths == pytest.approx([width], abs=0.35)


def test_a_plain_image_is_measured_in_pixels():
    graph = traced(draw([ACROSS], 400, 20), Grid(400, 400))
    assert graph.lengths == pytest.approx([400], abs=0.1)
    assert graph.widths == pytest.approx([20], abs=0.7)


@pytest.mark.parametrize(("stub_m", "expected"), [(3, [1, 1]), (20, [1, 1, 1, 3])])
def test_only_short_spurs_are_pruned(stub_m, expected):
    values = draw([ACROSS], 400, 16)
    values[208 : 208 + 2 * stub_m, 200:208] = 255
    assert degrees(traced(values)) == expected


def test_a_short_road_out_of_the_image_is_no_spur():
    assert degrees(traced(draw([[(0, 20), (400, 20)], [(200, 0), (200, 20)]], 400, 16))) == [1, 1, 1, 3]


@pytest.mark.parametrize(("gap_m", "edges"), [(2, 1), (7, 1), (12, 2)])
def test_only_small_gaps_are_bridged(gap_m, edges):
    values = draw([ACROSS], 400, 16)
    values[:, 200 : 200 + 2 * gap_m] = 0
    graph = traced(values)
    assert len(graph.lines) == edges
    assert (graph.bridged_lengths.sum() >= gap_m) == (graph.confidences.min() < 0.99) == (edges == 1)
    assert len(traced(values, gap_m=0).lines) == 2


def test_a_side_road_is_bridged_to_the_road_ahead_but_not_to_one_beside_it():
    roads = [ACROSS, [(150, 0), (150, 176)], [(200, 226), (320, 226)]]
    assert degrees(traced(draw(roads, 400, 16))) == [1, 1, 1, 1, 1, 3]


def test_cars_and_specks_leave_no_trace():
    values = draw([ACROSS], 400, 24)
    values[197:202, 100:109] = 0
    values[50:60, 50:70] = 255
    assert degrees(traced(values)) == [1, 1]


def test_a_ring_is_one_closed_edge():
    graph = traced(draw([shapely.Point(200, 200).buffer(100).exterior.coords], 400, 12))
    assert graph.nodes.tolist() == [[0, 0]]
    assert graph.lengths == pytest.approx([100 * np.pi], rel=0.01)


def test_the_threshold_decides():
    values = draw([ACROSS], 400, 16, value=100)
    assert [len(traced(values, threshold=threshold).lines) for threshold in (0.3, 0.5)] == [1, 0]


def noisy(height, width, seed, blur):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random((height, width)), (0, 0), blur)
    return cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


@pytest.mark.parametrize("blur", [2, 8, 40])
def test_blocks_leave_no_seams(monkeypatch, blur):
    road_map = HeldMap(noisy(900, 900, 0, blur))
    whole = trace(road_map, 0.45, GraphSettings())
    monkeypatch.setattr(skeleton, "BLOCK_PX", 200)
    road_map.largest_read = 0
    blocks = trace(road_map, 0.45, GraphSettings())
    assert road_map.largest_read < 900**2 / 2
    assert len(blocks.lines) == len(whole.lines) > 0
    assert shapely.equals_exact(blocks.lines, whole.lines, 1e-6).all()
    assert blocks.widths == pytest.approx(whole.widths)


@example(300, 300, 0, 0.3, 0.8)
@given(st.integers(1, 300), st.integers(1, 300), st.integers(0, 99), st.floats(0.3, 12), st.floats(0, 1))
def test_any_map_gives_a_sound_graph(height, width, seed, blur, threshold):
    graph = traced(noisy(height, width, seed, blur), Grid(height, width), threshold)
    ends = np.column_stack([shapely.get_point(graph.lines, index) for index in (0, -1)]).ravel()
    assert len(set(zip(graph.nodes.ravel(), ends, strict=True))) == len(np.unique(graph.nodes))
    assert shapely.is_valid(graph.lines).all()
    assert shapely.covers(shapely.box(0, 0, width, height), graph.lines).all()
    assert (graph.lengths > 0).all() and (graph.widths > 0).all()
    assert ((graph.confidences >= 0) & (graph.confidences <= 1 + 1e-9)).all()
