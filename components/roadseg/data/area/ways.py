"""OpenStreetMap ways as shapes on the map."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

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


def way_roads(tags: Mapping[str, str], points: Sequence[tuple[float, float] | None]) -> Iterator[Road]:
    """The visible road along a way. A point is None where an extract lacks the node, which cuts the way."""
    class_width_m = road_widths.CLASS_WIDTHS_M.get(tags.get("highway", ""))
    if not class_width_m or is_hidden(plain := as_tags(tags)):
        return
    width_m = road_widths.width_m(plain, class_width_m)
    for known, group in groupby(points, key=lambda point: point is not None):
        if known and len(run := list(group)) >= 2:
            projected = mercator.project(np.array(run, np.float64))
            if tags.get("area") == "yes" and len(run) >= 4 and run[0] == run[-1]:
                yield shapely.make_valid(shapely.polygons(projected), method="structure"), width_m
            else:
                yield shapely.linestrings(projected), width_m


def indexed(roads: Iterable[Road]) -> Roads:
    listed = list(roads)
    return Roads([shape for shape, _ in listed], [width_m for _, width_m in listed], mercator.WKT)
