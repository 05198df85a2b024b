"""Write exclusive classes as polygons, one for each connected piece, in GeoJSON or a GeoPackage."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely
from affine import Affine
from rasterio.features import shapes

from roadseg.artifacts.predictions import Predictions
from roadseg.classes.decided import Recoded
from roadseg.errors import InputError
from roadseg.geo.grid import LON_LAT, Reader
from roadseg.roads.graph.export import PIXEL_NOTE, file_terms
from roadseg.roads.graph.geojson import write_geojson
from roadseg.roads.graph.geopackage import write_geopackage
from roadseg.roads.graph.placing import Layer, cut_at_antimeridian, placed

LAYER = "classes"
BLOCK_PX = 4096

log = logging.getLogger(__name__)


def write_polygons(predictions: Predictions, path: Path, format: str) -> None:
    grids = {}
    for name in predictions.names:
        with predictions.open(name) as reader:
            grids[name] = reader.grid
    if len({grid.crs is None for grid in grids.values()}) != 1:
        raise InputError(
            f"{predictions.source} must hold maps that are all georeferenced, or all not. Export the two "
            "kinds from separate folders."
        )
    crs, about = file_terms(grids.values(), format, predictions.credits)
    if crs is None:
        log.warning(PIXEL_NOTE)
    layers = (layer for name in grids for layer in _layers(predictions, name, crs))
    if format == "gpkg":
        write_geopackage(path, ((LAYER, "MultiPolygon", layer) for layer in layers), about, crs)
    else:
        write_geojson(path, {"name": LAYER, **about}, ((layer.shapes, layer.rows()) for layer in layers))


def _layers(predictions: Predictions, name: str, crs: str | None) -> Iterator[Layer]:
    with predictions.open(name) as reader:
        for number, pieces in _pieces(reader, len(predictions.labels.classes)):
            polygons = placed(pieces, reader.grid, crs)
            columns = {
                "image": np.full(len(pieces), name, object),
                "class": np.full(len(pieces), predictions.labels.names[number], object),
                "area_m2" if crs else "area_px": (
                    shapely.area(pieces) * (reader.grid.resolution_m or 1) ** 2
                ).round(2),
            }
            # RFC 7946 wants outer rings counterclockwise.
            yield Layer(
                shapely.orient_polygons(cut_at_antimeridian(polygons) if crs == LON_LAT else polygons),
                columns,
            )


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
