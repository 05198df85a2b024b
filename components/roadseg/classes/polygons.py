"""Write exclusive classes as polygons, one for each connected piece, in GeoJSON or a GeoPackage."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyogrio.errors
import pyogrio.raw
import shapely
from affine import Affine
from rasterio.features import shapes

from roadseg.artifacts.predictions import Predictions
from roadseg.classes.decided import Recoded
from roadseg.errors import InputError, RoadsegError
from roadseg.geo.grid import LON_LAT, Grid, Reader

LAYER = "classes"
BLOCK_PX = 4096
_LONGEST_SEGMENT_PX = 1000  # A long straight line in one CRS is a curve in another.

log = logging.getLogger(__name__)


def write_polygons(predictions: Predictions, path: Path, format: str) -> None:
    """GeoJSON is in degrees. A GeoPackage keeps the images' CRS if they share one. Without any, pixels."""
    traced = {}
    for name in predictions.names:
        with predictions.open(name) as reader:
            traced[name] = reader.grid, list(_pieces(reader, len(predictions.labels.classes)))
    systems = {grid.crs for grid, _ in traced.values()}
    if not systems or (None in systems and len(systems) > 1):
        raise InputError(
            f"{predictions.source} must hold maps that are all georeferenced, or all not. Export the "
            "two kinds from separate folders."
        )
    crs = systems.pop() if len(systems) == 1 and (format == "gpkg" or None in systems) else LON_LAT
    if crs is None:
        log.warning("The images have no georeference, so the polygons are in pixels from the top left corner")
    polygons, images, classes, areas = [], [], [], []
    for name, (grid, pieces) in traced.items():
        for number, own in pieces:
            polygons += list(_placed(own, grid, crs))
            areas += list(shapely.area(own) * (grid.resolution_m or 1) ** 2)
            images += [name] * len(own)
            classes += [predictions.labels.names[number]] * len(own)
    columns = {
        "image": np.array(images, object),
        "class": np.array(classes, object),
        "area_m2" if crs else "area_px": np.round(np.array(areas, float), 2),
    }
    _write(path, format, np.array(polygons, object), columns, crs, "; ".join(predictions.credits))


def _pieces(reader: Reader, count: int) -> Iterator[tuple[int, np.ndarray]]:
    """Each class's polygons, in pixels. Blocks are traced apart, and the pieces at their seams joined."""
    decided = Recoded(reader, np.arange(count, dtype=np.uint8))
    found: list[list[shapely.Geometry]] = [[] for _ in range(count)]
    for top, left, height, width in reader.grid.blocks(BLOCK_PX):
        numbers, valid = decided.read(top, left, height, width)
        for outline, number in shapes(numbers, valid, transform=Affine.translation(left, top)):
            found[int(number)].append(shapely.geometry.shape(outline))
    for number, own in enumerate(found):
        polygons = np.array(own, object)
        bounds = shapely.bounds(polygons).reshape(-1, 4)
        inner = (bounds > 0) & (bounds < (reader.grid.width, reader.grid.height) * 2)
        at_seam = (inner & (bounds % BLOCK_PX == 0)).any(axis=1)
        joined = shapely.get_parts(shapely.union_all(polygons[at_seam]))
        yield number, np.concatenate([polygons[~at_seam], joined])


def _placed(polygons: np.ndarray, grid: Grid, crs: str | None) -> np.ndarray:
    if crs is None or not len(polygons):
        return polygons
    dense = shapely.segmentize(polygons, _LONGEST_SEGMENT_PX)
    return np.asarray(shapely.transform(dense, lambda pixels: grid.to_crs(pixels, crs)))


def _write(
    path: Path,
    format: str,
    polygons: np.ndarray,
    columns: dict[str, np.ndarray],
    crs: str | None,
    credits: str,
) -> None:
    if format == "gpkg":
        options = {
            "driver": "GPKG",
            "dataset_options": {"VERSION": "1.2"},
            "layer_metadata": {"CREDITS": credits} if credits else None,
        }
    else:
        # Under RFC 7946, GDAL cuts polygons at longitude 180 and turns their rings the right way.
        options = {
            "driver": "GeoJSON",
            "layer_options": {"RFC7946": "YES" if crs else "NO", "DESCRIPTION": credits},
        }
    named = "EPSG:4326" if crs == LON_LAT else crs or 'LOCAL_CS["Pixels",UNIT["pixel",1]]'
    try:
        pyogrio.raw.write(
            path,
            shapely.to_wkb(polygons),
            list(columns.values()),
            list(columns),
            layer=LAYER,
            geometry_type="Polygon",
            crs=named,
            **options,
        )
        # GDAL raises nothing if the disk fills as it closes the file.
        if pyogrio.read_info(path, force_feature_count=True)["features"] != len(polygons):
            raise pyogrio.errors.DataSourceError("part of it was lost")
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise RoadsegError(f"Cannot write {path.name} ({error}). Free some disk space.") from None
