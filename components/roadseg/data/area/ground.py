"""The ground that the settings name, as shapes in Web Mercator."""

import numpy as np
import shapely

from roadseg.data.area.mercator import project_shape
from roadseg.data.files.listing import find_images
from roadseg.data.labels.label_set import is_vector
from roadseg.errors import InputError
from roadseg.geo.grid import LON_LAT, transformer
from roadseg.geo.opening import open_raster
from roadseg.geo.vectors import read_features
from roadseg.settings.area import MAX_LATITUDE, AreaSettings
from roadseg.settings.cities import CITIES

# An edge that is straight in a file's CRS bends on the map, so it is cut into pieces first.
_PIECES_PER_OUTLINE = 256


def requested_ground(area: AreaSettings) -> shapely.Geometry:
    if not area.requested:
        raise InputError("No area is given. Set area.bbox, area.polygons or area.cities.")
    boxes = [CITIES[city] for city in area.cities] + ([area.bbox] if area.bbox else [])
    shapes = [shapely.box(*box) for box in boxes]
    return _on_map(shapes + (_read_polygons(area.polygons) if area.polygons else []))


def training_ground(area: AreaSettings) -> shapely.Geometry:
    excluded = [shapely.box(*area.exclude_bbox)] if area.exclude_bbox else []
    if area.exclude:
        excluded += _read_polygons(area.exclude) if is_vector(area.exclude) else _read_extents(area.exclude)
    return requested_ground(area).difference(_on_map(excluded))


def _on_map(shapes: list[shapely.Geometry]) -> shapely.Geometry:
    parts = shapely.make_valid(
        project_shape(np.array(shapes, object)), method="structure", keep_collapsed=False
    )
    return shapely.union_all(parts)


def _read_polygons(uri: str) -> list[shapely.Geometry]:
    geometries, _, crs, _ = read_features(uri)
    # Points are dropped, as boundary files often have one to place a name. Lines are refused below, as
    # one may be an outline that the user meant as an area.
    shapes = geometries[shapely.get_dimensions(geometries) > 0]
    if not len(shapes) or not shapely.area(shapely.make_valid(shapes)).all():
        raise InputError(f"{uri} is empty, or has lines in place of polygons. Draw the area as polygons.")
    pieces = shapely.segmentize(shapes, shapely.length(shapes).max() / _PIECES_PER_OUTLINE)
    in_degrees = shapely.transform(pieces, transformer(crs, LON_LAT).transform, interleaved=False)
    if not (np.abs(shapely.get_coordinates(in_degrees)) <= (180, MAX_LATITUDE)).all():
        raise InputError(
            f"{uri} reaches past longitude 180 or latitude {MAX_LATITUDE:g}, the map's end. Cut it there."
        )
    return list(in_degrees)


def _read_extents(uri: str) -> list[shapely.Geometry]:
    extents = []
    with find_images(uri) as images:
        for image in images:
            with open_raster(image.uri) as raster:
                if not raster.grid.crs:
                    raise InputError(f"area.exclude: {image.uri} has no georeference. Give polygons instead.")
                extents.append(shapely.Polygon(raster.grid.outline(LON_LAT, margin_px=1)))
    return extents
