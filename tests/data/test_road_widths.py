import math

import pytest

from roadseg.data.labels.attributes import as_tags
from roadseg.data.labels.road_widths import width_m


@pytest.mark.parametrize(
    ("tags", "expected_m"),
    [
        ({}, 7.25),
        ({"highway": "motorway"}, 14),
        ({"HIGHWAY": " Service "}, 4),
        ({"highway": "Main Street"}, 7.25),
        ({"highway": "service", "lanes": 3.0}, 10.5),
        ({"highway": "service", "lanes": "3", "width": "5"}, 5),
        ({"width": "2 m"}, 2),
        ({"WidthMeters": 6.5}, 6.5),
        ({"fclass": "track_grade1"}, 3),
        ({"class": "road"}, 7.25),
        ({"highway": "service", "other_tags": '"lanes"=>"2"'}, 7),
        ({"width": "5,5"}, 5.5),
        ({"width": "16'3\""}, 4.953),
        ({"width": "20 ft"}, 6.096),
        ({"width": "narrow", "lanes": "1"}, 3.5),
        ({"width": "0", "lanes": "2;3", "highway": "tertiary"}, 9),
        ({"width": 9999, "maxwidth": "2"}, 7.25),
        ({"width": math.nan, "tunnel": None, "covered": "None", "highway": "None"}, 7.25),
        ({"highway": "primary", "tunnel": "no", "covered": False, "bridge": "yes"}, 11),
    ],
)
def test_width_comes_from_width_then_lanes_then_class(tags, expected_m):
    assert width_m(as_tags(tags), 7.25) == pytest.approx(expected_m)
