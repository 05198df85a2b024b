"""OpenStreetMap's highways at some scenes, with their tags, from an extract or from Overpass."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product

import numpy as np
import shapely

from roadseg import storage
from roadseg.data.area.mercator import Bounds
from roadseg.data.area.osm_file import read_ways
from roadseg.data.area.overpass import CELLS_PER_QUERY, Overpass
from roadseg.data.area.service import open_session
from roadseg.data.area.ways import OSM_CREDIT, Way, way_shapes
from roadseg.errors import InputError
from roadseg.geo.grid import LON_LAT, Grid
from roadseg.geo.vectors import Features
from roadseg.messages import counted
from roadseg.settings.area import AreaSettings

# A square of this side holds a few tens of megabytes of ways in the densest cities.
_QUERY_DEGREES = 0.1
_MAX_QUERIES = 50

log = logging.getLogger(__name__)


def extract_features(uri: storage.Uri, grids: Sequence[Grid] | None) -> Features:
    """Only the ways at the grids are kept, if there are any, as an extract may hold a whole country."""
    log.info("Reading the roads in %s", uri)
    features = _shapes(read_ways(uri, str(uri)))
    if grids is not None:
        wanted = shapely.STRtree([shapely.box(*box) for grid in grids for box in _boxes(grid)])
        features = (feature for feature in features if len(wanted.query(feature[0])))
    return _gathered(features)


def overpass_features(area: AreaSettings, grids: Sequence[Grid], cache: storage.Uri | None) -> Features:
    queries = list(_queries(box for grid in grids for box in _boxes(grid)))
    if len(queries) > _MAX_QUERIES:
        raise InputError(
            f"The scenes would take {len(queries):,} Overpass queries, and the limit is {_MAX_QUERIES}. "
            "Download an .osm.pbf extract, and give that in place of `osm`."
        )
    log.info("Asking Overpass for the roads, in %s", counted(len(queries), "request"))
    with open_session(area, cache) as (session, _):
        overpass = Overpass(
            session, "Check area.overpass_url, or give an .osm.pbf extract in place of `osm`."
        )
        # A way comes back whole from each query that it touches.
        ways = {(way.id, *way.points): way for boxes in queries for way in overpass.ways(boxes)}
    return _gathered(_shapes(ways.values()))


def _shapes(ways: Iterable[Way]) -> Iterator[tuple[shapely.Geometry, Way]]:
    return ((shape, way) for way in ways for shape in way_shapes(way))


def _gathered(shapes: Iterable[tuple[shapely.Geometry, Way]]) -> Features:
    listed = list(shapes)
    tags = [{"osm_id": way.id, **way.tags} for _, way in listed]
    return Features(np.array([shape for shape, _ in listed], object), tags, LON_LAT, (OSM_CREDIT,))


def _boxes(grid: Grid) -> Iterator[Bounds]:
    """The box around a grid in degrees, as two if it spans the antimeridian."""
    lon, lat = grid.outline(LON_LAT).T
    lon = np.unwrap(lon, period=360)
    for turn in (-360, 0, 360):
        if (west := max(lon.min() + turn, -180)) < (east := min(lon.max() + turn, 180)):
            yield west, lat.min(), east, lat.max()


def _queries(boxes: Iterable[Bounds]) -> Iterator[list[Bounds]]:
    """Large boxes are cut, and small ones share a query."""
    query: list[Bounds] = []
    for west, south, east, north in boxes:
        for (left, right), (bottom, top) in product(_spans(west, east), _spans(south, north)):
            box = (left, bottom, right, top)
            covered = sum((e - w) * (n - s) for w, s, e, n in (*query, box))
            if query and (len(query) == CELLS_PER_QUERY or covered > _QUERY_DEGREES**2):
                yield query
                query = []
            query.append(box)
    if query:
        yield query


def _spans(low: float, high: float) -> Iterator[tuple[float, float]]:
    return pairwise(np.linspace(low, high, math.ceil((high - low) / _QUERY_DEGREES) + 1).tolist())
