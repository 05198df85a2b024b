import re
from urllib.parse import unquote_plus

import pytest
import shapely
from tests.roads.graph.drawn import placed_grid
from tests.servers.maps import overpass_reply
from tests.servers.town import degrees

from roadseg.data.area.osm_roads import overpass_features
from roadseg.errors import InputError


def square(side_degrees, centre):
    corner = (centre[0] - side_degrees / 2, centre[1] + side_degrees / 2)
    return placed_grid(100, "EPSG:4326", corner, (side_degrees / 100,) * 2)


def asked_area(server):
    text = unquote_plus(b"".join(call.body for call in server.calls).decode())
    boxes = [shapely.box(*map(float, box.split(","))) for box in re.findall(r"\(([-\d.,]+)\)", text)]
    return shapely.union_all(boxes).area


def test_a_large_scene_is_asked_for_in_parts_and_each_way_kept_once(settings, overpass, town):
    overpass.faults.extend([lambda _: overpass_reply(town.ways)] * 4)
    found = overpass_features(settings(), [square(0.18, degrees(200, 200))], None)
    assert len(overpass.calls) == 4 and asked_area(overpass) == pytest.approx(0.18**2, rel=1e-3)
    assert len(found.geometries) == len(town.ways)


def test_small_scenes_share_a_query_even_at_the_antimeridian(settings, overpass):
    overpass_features(settings(), [square(0.01, (180, -17)), square(0.01, (10, 50))], None)
    assert len(overpass.calls) == 1 and asked_area(overpass) == pytest.approx(2e-4, rel=1e-3)


def test_a_country_is_left_to_an_extract(settings, overpass):
    with pytest.raises(InputError, match=r"Download an \.osm\.pbf extract"):
        overpass_features(settings(), [square(2, (10, 50))], None)
    assert not overpass.calls
