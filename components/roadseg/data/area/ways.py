"""OpenStreetMap ways as shapes on the map."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import shapely

from roadseg.data.area import mercator
from roadseg.data.labels import road_widths
from roadseg.data.labels.attributes import as_tags
from roadseg.data.labels.road_shapes import Roads
from roadseg.data.labels.road_words import is_hidden

OSM_CREDIT = "Roads © OpenStreetMap contributors, ODbL (https://www.openstreetmap.org/copyright)"
# A road whose centre line passes this far outside a cell can still reach into it.
REACH_M = road_widths.MAX_WIDTH_M / 2

Road = tuple[shapely.Geometry, float]
"""A centre line or a surface in Web Mercator, and the line's width in metres."""


class Way(NamedTuple):
    id: int
    tags: Mapping[str, str]
    points: Sequence[tuple[float, float] | None]
    """Longitudes and latitudes. A point is None where an extract lacks the node, which cuts the way."""


def way_shapes(way: Way) -> Iterator[shapely.Geometry]:
    """A way's lines, or its surface, in degrees."""
    for known, group in groupby(way.points, key=lambda point: point is not None):
        if known and len(run := list(group)) >= 2:
            degrees = np.array(run, np.float64)
            if way.tags.get("area") == "yes" and len(run) >= 4 and run[0] == run[-1]:
                yield shapely.make_valid(shapely.polygons(degrees), method="structure")
            else:
                yield shapely.linestrings(degrees)


def way_roads(way: Way) -> Iterator[Road]:
    """The visible road along a way."""
    class_width_m = road_widths.CLASS_WIDTHS_M.get(way.tags.get("highway", ""))
    if class_width_m and not is_hidden(plain := as_tags(way.tags)):
        width_m = road_widths.width_m(plain, class_width_m)
        yield from ((mercator.project_shape(shape), width_m) for shape in way_shapes(way))


def indexed(roads: Iterable[Road]) -> Roads:
    listed = list(roads)
    return Roads([shape for shape, _ in listed], [width_m for _, width_m in listed], mercator.WKT)
