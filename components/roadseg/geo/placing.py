"""Where a GDAL dataset lies: by its geotransform, its ground control points or its RPCs, in that order."""

import math
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.errors import CRSError
from rasterio.transform import RPCTransformer, from_gcps

from roadseg import storage
from roadseg.errors import InputError
from roadseg.geo.bend import Bend, Points
from roadseg.geo.grid import Grid
from roadseg.geo.sidecars import PROJECTION, RPC_ENDINGS, TAB, WORLD_FILE, sidecars, world_file_endings

# Control points that an affine transform fits this well need no curve, and give ordinary GeoTIFFs.
STRAIGHT_PX = 0.25
BENT_TAG = "ROADSEG_BENT"
"""Marks a map whose curve counts however slight it is, as it may be one strip of a larger map."""
_LATTICE_POINTS = 5


def grid_of(dataset: rasterio.DatasetReader, uri: str) -> Grid:
    points, points_crs = dataset.gcps
    bend = None
    if not dataset.transform.is_identity:
        # Some files keep their control points' CRS for the transform that was derived from them.
        crs, transform = dataset.crs or points_crs or _crs_beside(uri), dataset.transform
    elif len(points) > 1:
        crs = points_crs or dataset.crs or _crs_beside(uri)
        transform, bend = _fit(points, crs, uri, keep_bend=BENT_TAG in dataset.tags())
    elif dataset.rpcs:
        crs = CRS.from_epsg(4326)
        transform, bend = _fit(_rpc_points(dataset), crs, uri, keep_bend=False)
    elif storage.is_remote(uri):
        return _grid_from_text_files(dataset, uri)
    else:
        return Grid(*dataset.shape)
    if not crs or not (crs.is_geographic or crs.is_projected):
        return Grid(dataset.height, dataset.width, None, transform)
    grid = Grid(dataset.height, dataset.width, crs.to_wkt(), transform, bend)
    if not 0 < (grid.resolution_m or 0) < math.inf:
        raise InputError(
            f"{uri} lies nowhere on Earth in its CRS ({crs.to_string()}). "
            "Give it the right one with: gdal_edit -a_srs"
        )
    return grid


def placement(grid: Grid) -> dict[str, Any]:
    """The arguments of `rasterio.open` that put a new file on the grid."""
    if not (grid.bend and grid.crs):
        return {"crs": grid.crs, "transform": grid.transform}
    pixels = _lattice(grid.height, grid.width)
    return {"crs": grid.crs, "gcps": _control_points(pixels, grid.to_crs(pixels, grid.crs))}


def _grid_from_text_files(dataset: rasterio.DatasetReader, uri: str) -> Grid:
    """GDAL reads no lines of text through rasterio's opener, so it gets them beside an empty local file."""
    world_files = world_file_endings(uri)
    found = sidecars(uri, [*world_files, TAB, *RPC_ENDINGS])
    if not found:
        return Grid(*dataset.shape)
    with storage.temporary_folder() as folder:
        empty = {"dtype": "uint8", "tiled": True, "sparse_ok": True, "crs": dataset.crs}
        rasterio.open(folder / "image.tif", "w", "GTiff", dataset.width, dataset.height, 1, **empty).close()
        for ending, file in reversed(found.items()):
            name = f"image{WORLD_FILE if ending in world_files else ending}"
            storage.write_bytes(folder / name, storage.read_bytes(file))
        with rasterio.open(folder / "image.tif") as stand_in:
            placed = not stand_in.transform.is_identity or stand_in.gcps[0] or stand_in.rpcs
            return grid_of(stand_in, uri) if placed else Grid(*dataset.shape)


def _crs_beside(uri: str) -> CRS | None:
    """A world file has no CRS, so ArcGIS and others put one in a .prj file, which GDAL does not read."""
    file = sidecars(uri, [PROJECTION]).get(PROJECTION)
    if file is None:
        return None
    text = storage.read_bytes(file).decode("utf-8-sig", errors="replace").strip()
    try:
        return CRS.from_wkt(text, morph_from_esri_dialect=True) if "[" in text else CRS.from_string(text)
    except (CRSError, ValueError):
        raise InputError(f"{file} does not hold a CRS as WKT. Export it again, or remove it.") from None


def _fit(
    points: list[GroundControlPoint], crs: CRS | None, uri: str, *, keep_bend: bool
) -> tuple[Affine, Bend | None]:
    """As in gdalwarp, up to five points give an affine transform, and more give a quadratic one."""
    pixels = np.array([(point.col, point.row, 1) for point in points], np.float64)
    ground = np.array([(point.x, point.y) for point in points], np.float64)
    if crs and crs.is_geographic:  # The points may lie on both sides of the antimeridian.
        ground[:, 0] = np.unwrap(ground[:, 0], period=360)
    matrix, _, rank, _ = np.linalg.lstsq(pixels, ground, rcond=1e-9)
    # GDAL takes two points for the corners of an image that has north up.
    transform = from_gcps(points) if len(points) == 2 else Affine(*matrix.T.ravel().tolist())
    if (
        rank < min(len(points), 3)
        or transform.is_degenerate
        or (len(points) == 2 and not np.ptp(pixels, axis=0)[:2].all())
    ):
        raise InputError(
            f"The ground control points of {uri} lie on one line, so they do not place it. Add one beside "
            "that line."
        )
    straight = pixels @ np.reshape(tuple(transform)[:6], (2, 3)).T
    miss_px = np.abs(ground - straight).max() / math.sqrt(abs(transform.determinant))
    return transform, Bend.fitted(straight, ground) if keep_bend or miss_px > STRAIGHT_PX else None


def _rpc_points(dataset: rasterio.DatasetReader) -> list[GroundControlPoint]:
    """Without an elevation model, the ground is taken to lie at the scene's mean height."""
    pixels = _lattice(*dataset.shape)
    with RPCTransformer(dataset.rpcs, RPC_PIXEL_ERROR_THRESHOLD=0.001, RPC_MAX_ITERATIONS=50) as model:
        ground = model.xy(pixels[:, 1], pixels[:, 0], zs=dataset.rpcs.height_off, offset="ul")
    return _control_points(pixels, np.column_stack(ground))


def _lattice(height: int, width: int) -> Points:
    steps = np.linspace(0, 1, _LATTICE_POINTS)
    return np.stack(np.meshgrid(steps * width, steps * height), axis=2).reshape(-1, 2)


def _control_points(pixels: Points, ground: Points) -> list[GroundControlPoint]:
    return [
        GroundControlPoint(row, column, x, y, id=str(number))
        for number, (column, row, x, y) in enumerate(np.hstack([pixels, ground]).tolist(), 1)
    ]
