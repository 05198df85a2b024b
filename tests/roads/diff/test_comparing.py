"""Lines are in metres east and south of the corner of a 400 m scene."""

from contextlib import nullcontext

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from tests.roads.graph.drawn import placed_grid

from roadseg.data.labels.drawing import Drawing
from roadseg.data.labels.road_shapes import Roads
from roadseg.data.road_file import RoadFile
from roadseg.roads.diff.comparing import compare
from roadseg.roads.diff.scenes import Scene, Seen
from roadseg.settings.diff import DiffSettings
from roadseg.settings.graph import GraphSettings

GRID = placed_grid(400, step=(1, 1))


def across(y, start=0, stop=400):
    return [(start, y), (stop, y)]


def down(x, start=0, stop=400):
    return [(x, start), (x, stop)]


STREETS = [across(50), across(350), down(50), down(350)]


def shapes(lines):
    return np.array([shapely.LineString(line) if isinstance(line, list) else line for line in lines], object)


def roads_of(lines, width_m):
    placed = shapely.transform(shapes(lines), lambda xy: GRID.to_crs(xy, GRID.crs))
    return Roads(placed, [width_m] * len(lines), GRID.crs)


def compared(seen, mapped, seen_width_m=6, surface=None, **settings):
    drawing = Drawing(roads_of(surface or seen, seen_width_m), GRID)
    found = Seen(shapes(seen), np.full(len(seen), float(seen_width_m)), np.ones(len(seen)), drawing, 0.5)
    road_map = RoadFile("map", roads_of(mapped, 6), [{}] * len(mapped), ())
    scene = Scene("scene", GRID, lambda: nullcontext(found), None)
    return compare(scene, road_map, DiffSettings(**settings), GraphSettings())


def lengths(comparison):
    return [round(shapely.length(found.lines).sum()) for found in (comparison.missing, comparison.unseen)]


def moved(lines, move):
    return list(shapely.transform(shapes(lines), lambda xy: xy + move))


def ends(lines):
    points = shapely.get_coordinates(shapely.get_point(lines[:, None], [0, -1]))
    return sorted(map(tuple, points.round(1).tolist()))


@given(st.floats(0, 7.5), st.floats(0, 2 * np.pi), st.floats(0, 90), st.integers(90, 310))
def test_a_shifted_map_lacks_just_the_road_that_was_taken_out(shift_m, bearing, turn, x):
    def turned(lines):
        shrunk = (shapely.affinity.scale(line, 0.7, 0.7, origin=(200, 200)) for line in shapes(lines))
        return [shapely.affinity.rotate(line, turn, (200, 200)) for line in shrunk]

    move = shift_m * np.array([np.cos(bearing), np.sin(bearing)])
    [hidden], mapped = turned([down(x, 50, 350)]), moved(turned(STREETS), move)
    found = compared([*turned(STREETS), hidden], mapped)
    [line] = found.missing.lines
    assert hidden.difference(line.buffer(1)).length < 2 * shift_m + 4
    assert abs(line.length - hidden.length) < 6
    assert found.missing.joined.all() and not len(found.unseen.lines)
    assert shapely.distance(shapely.points(ends(found.missing.lines)), shapely.union_all(mapped)).max() < 0.1
    assert found.shift_m == pytest.approx((-move[0], move[1]), abs=0.4)


@given(st.lists(st.lists(st.tuples(*[st.integers(-20, 420)] * 2), min_size=2, max_size=4), max_size=8))
def test_any_roads_agree_with_themselves(lines):
    lines = [line for line in lines if len(set(line)) > 1]
    assert lengths(compared(lines, lines)) == [0, 0]


@given(st.integers(0, 10_000))
def test_joined_ends_lie_on_the_map_however_roads_are_tangled(seed):
    seen, mapped = map(list, shapely.linestrings(np.random.default_rng(seed).random((2, 8, 3, 2)) * 400))
    found = compared(seen, mapped)
    tips = shapely.get_point(found.missing.lines[:, None], [0, -1])[found.missing.joined]
    assert len(tips) and shapely.distance(tips, shapely.union_all(mapped)).max() < 0.01
    assert shapely.union_all(mapped).buffer(1.1).covers(shapely.union_all(found.unseen.lines))
    assert shapely.is_valid(found.missing.lines).all()


def test_a_shift_beyond_the_tolerance_is_only_allowed_for_if_asked():
    mapped = moved(STREETS, (7.5, 0))
    assert lengths(compared(STREETS, mapped)) == [0, 0]
    assert min(lengths(compared(STREETS, mapped, max_shift_m=0))) > 700


@pytest.mark.parametrize("others", [[], STREETS], ids=["alone", "among streets"])
@pytest.mark.parametrize("offsets", [(-7, 7), (-12, 12), (-6, 11)])
def test_two_carriageways_match_one_line_between_them(offsets, others):
    dual, single = [across(200 + offset) for offset in offsets] + others, [across(200), *others]
    assert lengths(compared(dual, single)) == lengths(compared(single, dual)) == [0, 0]
    assert lengths(compared(dual, single, carriageways_m=0, max_shift_m=0))[0] >= 380


@pytest.mark.parametrize(
    ("mapped", "extra"),
    [([200], [188, 212]), ([188, 212], [200]), ([200], [210])],
    ids=["frontage roads", "an alley", "one road beside another"],
)
def test_a_parallel_road_is_not_taken_for_a_carriageway(mapped, extra):
    found = compared([across(y) for y in mapped + extra], [across(y) for y in mapped])
    assert lengths(found) == [400 * len(extra), 0] and not found.missing.joined.any()


def test_a_line_anywhere_on_a_wide_road_is_that_road():
    seen, mapped = [across(200), *STREETS], [across(210), *STREETS]
    assert lengths(compared(seen, mapped, seen_width_m=24)) == [0, 0]
    assert lengths(compared(seen, mapped))[0] > 350


def test_stubs_are_left_out_on_both_sides_and_from_missing_roads():
    stubs = [down(100, 50, 63), across(200, 350, 362), across(120, 200, 208)]
    assert lengths(compared(STREETS, STREETS + stubs)) == [0, 0]
    found = compared([*STREETS, *stubs, down(200, 50, 250)], STREETS)
    assert ends(found.missing.lines) == [(200, 50), (200, 250)]
    assert sorted(found.missing.joined[0]) == [False, True]
    assert len(compared(STREETS + stubs, STREETS, min_length_m=3).missing.lines) == 3


def test_a_short_link_between_two_roads_is_no_stub():
    mapped = [across(200), across(219)]
    found = compared([*mapped, down(100, 200, 219), down(300, 219, 233)], mapped)
    assert ends(found.missing.lines) == [(100, 200), (100, 219)]


def test_an_end_goes_to_a_node_of_the_map_that_is_near():
    mapped = [[(0, 50), (203, 50), (400, 50)], [(0, 350), (220, 350), (400, 350)]]
    found = compared([*mapped, down(200, 50, 350)], mapped)
    assert ends(found.missing.lines) == [(200, 350), (203, 50)]
    assert found.missing.lines[0].distance(shapely.Point(200, 62)) < 0.01


def test_a_road_that_the_map_ends_early_goes_on_from_its_last_node():
    found = compared([across(200), *STREETS], [across(200, 0, 150), across(200, 300), *STREETS])
    assert ends(found.missing.lines) == [(150, 200), (300, 200)]


def test_a_missing_road_is_joined_to_both_carriageways_that_it_crosses():
    mapped = [across(194), across(206)]
    found = compared([*mapped, down(200, 100, 300)], mapped)
    assert [y for _, y in ends(found.missing.lines)] == [100, 194, 194, 206, 206, 300]


def test_a_missing_road_is_joined_to_a_mapped_branch_that_stops_short_of_it():
    found = compared([across(200), down(200, 200), down(50, 250)], [down(200, 203), down(50, 250)])
    assert ends(found.missing.lines) == [(0, 200), (200, 203), (200, 203), (400, 200)]


def test_a_missing_ring_stays_closed():
    ring = [(150, 150), (250, 150), (250, 250), (150, 250), (150, 150)]
    [line] = compared([*STREETS, ring], STREETS).missing.lines
    assert line.is_closed and line.length == pytest.approx(400, abs=0.1)


def test_unseen_roads_end_at_the_scene_and_keep_to_their_features():
    found = compared(STREETS, [*STREETS, across(200, -90, 120), across(200, 120, 340)])
    order = np.argsort(found.unseen.owners)
    assert found.unseen.owners[order].tolist() == [4, 5]
    assert shapely.length(found.unseen.lines[order]) == pytest.approx([120, 220], abs=2)


def test_a_road_across_a_paved_area_is_seen():
    mapped = [*STREETS, across(200, 100, 300)]
    assert lengths(compared(STREETS, mapped, surface=[*STREETS, shapely.box(90, 150, 310, 250)])) == [0, 0]
    assert lengths(compared(STREETS, mapped)) == [0, 200]


def test_a_map_of_road_surfaces_is_compared_by_their_centrelines():
    surfaces = list(shapely.buffer(shapes([*STREETS, down(200, 50, 350)]), 4))
    found = compared([*STREETS, across(200, 50, 150)], surfaces)
    assert lengths(found) == pytest.approx([100, 300], abs=10) and found.unseen.owners.tolist() == [4]


def test_either_side_may_be_empty():
    assert lengths(compared([], STREETS)) == lengths(compared(STREETS, []))[::-1] == [0, 1600]
