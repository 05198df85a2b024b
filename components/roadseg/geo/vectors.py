"""Read the shapes and attributes in a GeoJSON file, GeoPackage or Shapefile."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyproj
import shapely

from roadseg import storage
from roadseg.errors import InputError
from roadseg.geo.grid import LON_LAT
from roadseg.paths import suffix_of
from roadseg.storage import temporary_folder

MAX_GEOJSON_BYTES = 2**29
SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
SIGNATURES = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a"}
_GEOMETRY_TYPES = {"point", "multipoint", "linestring", "multilinestring", "polygon", "multipolygon"}


class Features(NamedTuple):
    geometries: np.ndarray
    """Flat, single-part shapely geometries: a feature of several parts is listed once for each."""
    tags: list[dict[str, Any]]
    """The attributes of each geometry."""
    crs: str
    credits: tuple[str, ...] = ()
    """Those that roadseg's own road files carry."""


def read_features(uri: storage.Uri) -> Features:
    if suffix_of(uri) in SIGNATURES:
        geometries, tags, crs, credits = _read_layer(str(uri))
    elif suffix_of(uri) in (".geojson", ".json"):
        geometries, tags, crs, credits = _read_geojson(str(uri))
    else:
        raise InputError(
            f"{uri} is not a vector file that roadseg reads. Save it as .geojson, .gpkg or .shp."
        )
    parts, owners = np.asarray(geometries, object), np.arange(len(geometries))
    for _ in range(2):  # A collection may hold multi-part geometries.
        parts, index = shapely.get_parts(shapely.force_2d(parts), return_index=True)
        owners = owners[index]
    drawn = ~shapely.is_empty(parts)
    _check_coordinates(str(uri), shapely.get_coordinates(parts), crs)
    listed = tuple(credits.split("; ")) if credits and isinstance(credits, str) else ()
    return Features(parts[drawn], [tags[owner] for owner in owners[drawn]], crs, listed)


def _read_geojson(uri: str) -> tuple[list[Any], list[dict[str, Any]], str, object]:
    with storage.local_copy(uri) as path:
        if path.stat().st_size > MAX_GEOJSON_BYTES:
            raise InputError(f"{uri} is over the limit of 512 MiB for GeoJSON. Save it as a GeoPackage.")
        content = storage.read_bytes(path)
    try:
        document = _members(json.loads(content))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{uri} is not valid GeoJSON ({error}). Export it again, as UTF-8.") from None
    if document.get("coordinate_units") == "pixels":
        raise InputError(f"{uri} is in pixels, so it has no place on Earth. Trace georeferenced imagery.")
    features = document.get("features") if _type_of(document) == "featurecollection" else [document]
    if not isinstance(features, list):
        raise InputError(f"{uri} has no list of features. Export it again as GeoJSON.")
    geometries, tags = [], []
    for number, feature in enumerate(features, 1):
        try:
            members = _members(feature)
            geometry = members["geometry"] if _type_of(members) == "feature" else members
            geometries.append(shapely.GeometryCollection(list(_shapes(geometry))))
            tags.append(_members(members.get("properties") or {}))
        except (
            KeyError,
            IndexError,
            TypeError,
            ValueError,
            RecursionError,
            shapely.errors.ShapelyError,
        ) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).strip()
            raise InputError(f"{uri}: feature {number} is not valid GeoJSON ({cause}). Correct it.") from None
    return geometries, tags, _named_crs(uri, document.get("crs")), document.get("credits")


def _members(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise TypeError(f"{str(value)[:40]} stands where an object in braces belongs")
    return {key.strip().lower(): item for key, item in value.items()}


def _type_of(members: dict[str, Any]) -> str:
    return str(members.get("type")).strip().lower()


def _shapes(geometry: Any) -> Iterator[shapely.Geometry]:
    if geometry is None:
        return
    members = _members(geometry)
    if _type_of(members) == "geometrycollection":
        for part in members["geometries"]:
            yield from _shapes(part)
    elif _type_of(members) in _GEOMETRY_TYPES:
        yield shapely.geometry.shape({"type": _type_of(members), "coordinates": members["coordinates"]})
    else:
        raise ValueError(f"'{members['type']}' is no type of geometry")


def _named_crs(uri: str, member: Any) -> str:
    """RFC 7946 dropped the `crs` member, but GIS tools still write it for other systems."""
    if not member:
        return LON_LAT
    try:
        name = member if isinstance(member, str) else _members(_members(member)["properties"])["name"]
        return str(pyproj.CRS(re.sub("(?i)crs84", "CRS84", name.strip())).to_wkt())
    except (KeyError, TypeError, AttributeError, pyproj.exceptions.CRSError):
        raise InputError(f"{uri} names an unknown CRS, {member}. Export it in EPSG:4326.") from None


def _read_layer(uri: str) -> tuple[list[Any], list[dict[str, Any]], str, object]:
    import pyogrio

    with temporary_folder() as scratch, storage.local_copy(uri) as path:
        with path.open("rb") as file:
            # GDAL goes by content, and would follow the addresses in a disguised virtual layer.
            if not file.read(16).startswith(SIGNATURES[suffix_of(uri)]):
                raise InputError(f"{uri} is not what its name says. Export it again.")
        if suffix_of(uri) == ".shp":
            path = _gather_shapefile(uri, scratch)
        try:
            layer = _choose_layer(uri, pyogrio.list_layers(path))
            meta, _, shapes, columns = pyogrio.raw.read(path, layer=layer, force_2d=True)
            about = pyogrio.read_info(path, layer=layer)["layer_metadata"] or {}
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise InputError(f"{uri} is cut off or damaged ({error}). Export it again.") from None
    if not meta["crs"]:
        raise InputError(
            f"{uri} has no CRS. Export it with one; a Shapefile keeps it in a .prj file beside it."
        )
    values = {name: column.tolist() for name, column in zip(meta["fields"], columns, strict=True)}
    tags = [{name.lower(): column[row] for name, column in values.items()} for row in range(len(shapes))]
    return list(shapely.from_wkb(shapes, on_invalid="fix")), tags, meta["crs"], about.get("CREDITS")


def _gather_shapefile(uri: str, folder: Path) -> Path:
    for suffix in SHAPEFILE_PARTS:
        parts = [part for spelt in (suffix, suffix.upper()) if storage.exists(part := uri[:-4] + spelt)]
        if parts:
            with storage.local_copy(parts[0]) as path:
                storage.put_file(path, folder / f"layer{suffix}")
        elif suffix in (".shx", ".dbf"):
            raise InputError(f"{uri} lacks its {suffix} file. Copy all of a Shapefile's files together.")
    return folder / "layer.shp"


def _choose_layer(uri: str, layers: np.ndarray) -> str:
    names = [str(name) for name, kind in layers if kind and "Point" not in kind]
    roads = [name for name in names if re.search("(?<!rail)road|street|highway", name, re.IGNORECASE)]
    # These are the layers of OpenStreetMap data as GDAL converts it, and of routing libraries.
    roads = roads or [name for name in names if name.lower() in ("lines", "edges")]
    if len(names) != 1 and len(roads) != 1:
        raise InputError(
            f"{uri} has {len(names)} layers of lines or polygons ({', '.join(names)}). "
            "Export the right one to a file of its own."
        )
    return (roads or names)[0]


def _check_coordinates(uri: str, points: np.ndarray, crs: str) -> None:
    if not np.isfinite(points).all():
        raise InputError(f"{uri} has coordinates that are not numbers. Correct or remove those features.")
    system = pyproj.CRS(crs)
    if not (system.is_geographic or system.is_projected):
        raise InputError(f"{uri} has a CRS with no place on Earth ({system.name}). Export it in EPSG:4326.")
    if system.is_geographic and len(beyond := points[(np.abs(points) > (360, 90)).any(axis=1)]):
        raise InputError(
            f"{uri} has the position {beyond[0, 0]:g}, {beyond[0, 1]:g}, which is no longitude and latitude "
            "(in that order). Export it in EPSG:4326, or with its own CRS named."
        )
