"""Roads from an OpenStreetMap extract, read in one pass."""

import logging
from collections.abc import Iterator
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
from roadseg.data.area.ways import REACH_M, Road, indexed, way_roads
from roadseg.data.labels.road_shapes import Roads
from roadseg.data.labels.road_widths import CLASS_WIDTHS_M
from roadseg.errors import InputError

log = logging.getLogger(__name__)


def extract_jobs(uri: storage.Uri, cells: list[Cell]) -> Iterator[SampleRequest]:
    log.info("Reading the roads in %s", uri)
    with storage.local_copy(uri) as path:
        try:
            extent = _declared_extent(path)
            near = list(_roads_near(path, cells))
        except RuntimeError as error:
            raise InputError(
                f"area.osm_file: {uri} is no whole OpenStreetMap file ({error}). Get it again."
            ) from None
    if not near:
        raise InputError(f"area.osm_file: {uri} has no road in the area. Use an extract that covers it.")
    roads = indexed(near)
    return (SampleRequest(cell, partial(_draw, roads, extent, cell)) for cell in cells)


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
    ways = (
        osmium.FileProcessor(path, osmium.osm.NODE | osmium.osm.WAY)
        .with_locations()
        .with_filter(osmium.filter.EntityFilter(osmium.osm.WAY))
        .with_filter(osmium.filter.TagFilter(*(("highway", name) for name in CLASS_WIDTHS_M)))
    )
    for way in ways:
        assert isinstance(way, osmium.osm.Way)
        points = [(node.lon, node.lat) if node.location.valid() else None for node in way.nodes]
        yield from (road for road in way_roads(dict(way.tags), points) if len(wanted.query(road[0])))
