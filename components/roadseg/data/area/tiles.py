"""XYZ and TMS tile services."""

import math
import re

import cv2
import numpy as np

from roadseg.arrays import Bytes
from roadseg.data.area import mercator, pictures
from roadseg.data.area.mercator import WORLD, Cell
from roadseg.data.area.service import NotFoundError, Request, Service


def covering_tiles(cell: Cell, max_zoom: int) -> tuple[int, range, range]:
    """The zoom level, columns and rows."""
    zoom = cell.nearest_zoom(max_zoom)
    side = _tile_side(zoom)
    left, bottom, right, top = cell.bounds()
    columns = range(math.floor((WORLD / 2 + left) / side), math.ceil((WORLD / 2 + right) / side))
    rows = range(math.floor((WORLD / 2 - top) / side), math.ceil((WORLD / 2 - bottom) / side))
    return zoom, columns, rows


def read_tiles(service: Service, url: str, max_zoom: int, cell: Cell) -> Bytes:
    zoom, columns, rows = covering_tiles(cell, max_zoom)
    tiles = [[_read_tile(service, url, zoom, x, y) for x in columns] for y in rows]
    # Some services send 512 pixels for the same ground, and a tiny picture for a missing tile.
    tile_px = max(len(tile) for row in tiles for tile in row)
    mosaic = np.vstack([np.hstack([cv2.resize(tile, (tile_px, tile_px)) for tile in row]) for row in tiles])
    side = _tile_side(zoom)
    corner = Cell(columns[0] * side - WORLD / 2, WORLD / 2 - rows[0] * side, side / tile_px, tile_px)
    return pictures.resample(np.asarray(mosaic, np.uint8), ~corner.transform @ cell.transform, cell)


def _tile_side(zoom: int) -> float:
    return mercator.zoom_pixel(zoom) * mercator.ZOOM_0_PX


def _read_tile(service: Service, template: str, zoom: int, x: int, y: int) -> Bytes:
    values = {"z": zoom, "x": x % 2**zoom, "y": y, "-y": 2**zoom - 1 - y}
    url = re.sub(r"\{(z|x|-?y)\}", lambda name: str(values[name[1].lower()]), template, flags=re.IGNORECASE)
    try:
        return pictures.without_placeholder(service.fetch(Request(url), pictures.decode))
    except NotFoundError:
        return pictures.transparent(mercator.ZOOM_0_PX)
