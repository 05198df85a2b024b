"""Roads from an OpenStreetMap extract."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import osmium
import shapely

from roadseg import storage
from roadseg.arrays import Bytes
from roadseg.data.area import mercator
from roadseg.data.area.mercator import Cell
from roadseg.data.area.request import SampleRequest, UnusableError
from roadseg.data.area.ways import REACH_M, Road, Way, indexed, way_roads
from roadseg.data.labels.road_shapes import Roads
from roadseg.data.labels.road_widths import CLASS_WIDTHS_M
from roadseg.errors import InputError
from roadseg.paths import suffix_of

log = logging.getLogger(__name__)


def read_ways(uri: storage.Uri, source: str) -> Iterator[Way]:
    """Every way that has a `highway` tag. `source` names the file in messages."""
    with _opened(uri, source) as path:
        yield from _ways(path, osmium.filter.KeyFilter("highway"))


def extract_jobs(uri: storage.Uri, cells: list[Cell]) -> Iterator[SampleRequest]:
    log.info("Reading the roads in %s", uri)
    with _opened(uri, f"area.osm_file: {uri}") as path:
        extent = _declared_extent(path)
        near = list(_roads_near(path, cells))
    if not near:
        raise InputError(f"area.osm_file: {uri} has no road in the area. Use an extract that covers it.")
    roads = indexed(near)
    return (SampleRequest(cell, partial(_draw, roads, extent, cell)) for cell in cells)


@contextmanager
def _opened(uri: storage.Uri, source: str) -> Iterator[Path]:
    with storage.local_copy(uri) as path:
        try:
            yield path
        except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
            raise InputError(f"{source} is no whole OpenStreetMap file ({error}). Get it again.") from None


def _draw(roads: Roads, extent: shapely.Polygon | None, cell: Cell) -> Bytes:
    if extent and not extent.covers(shapely.box(*cell.bounds())):
        raise UnusableError("outside the extract")
    mask = roads.draw(cell.grid)
    # An extract's real outline is not in the file, so empty ground may be ground that it leaves out.
    if not mask.any():
        raise UnusableError("no road in the extract")
    return mask


def _declared_extent(path: Path) -> shapely.Polygon | None:
    box = osmium.FileProcessor(path).header.box()
    if not box.valid():
        return None
    corners = np.array([(corner.lon, corner.lat) for corner in (box.bottom_left, box.top_right)])
    return shapely.box(*mercator.project(corners).ravel())


def _roads_near(path: Path, cells: list[Cell]) -> Iterator[Road]:
    wanted = shapely.STRtree([shapely.box(*cell.bounds(REACH_M)) for cell in cells])
    for way in _ways(path, osmium.filter.TagFilter(*(("highway", name) for name in CLASS_WIDTHS_M))):
        yield from (road for road in way_roads(way) if len(wanted.query(road[0])))


def _ways(path: Path, wanted: osmium.BaseFilter) -> Iterator[Way]:
    ways = (
        osmium.FileProcessor(path, osmium.osm.NODE | osmium.osm.WAY)
        .with_locations()
        .with_filter(osmium.filter.EntityFilter(osmium.osm.WAY))
        .with_filter(wanted)
    )
    waiting: list[tuple[Way, list[int]]] = []
    for found in ways:
        assert isinstance(found, osmium.osm.Way)
        way = Way(found.id, dict(found.tags), [_point(node.location) for node in found.nodes])
        if None in way.points and suffix_of(path) != ".pbf":
            waiting.append((way, [node.ref for node in found.nodes]))
        else:
            yield way
    # osmium places neither JOSM's new nodes, whose ids are negative, nor nodes that follow their ways, as
    # they may in Overpass's XML. Those take a second pass.
    if needed := {node for _, nodes in waiting for node in nodes}:
        points = {
            node.id: _point(node.location)
            for node in osmium.FileProcessor(path, osmium.osm.NODE)
            if isinstance(node, osmium.osm.Node) and node.id in needed
        }
        yield from (way._replace(points=list(map(points.get, nodes))) for way, nodes in waiting)


def _point(location: osmium.osm.Location) -> tuple[float, float] | None:
    return (location.lon, location.lat) if location.valid() else None
