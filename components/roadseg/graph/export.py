"""Write the road graphs of a set of maps as one GeoJSON or GeoPackage file, with a feature per edge."""

import json
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
import shapely
from numpy.typing import NDArray

from roadseg.artifacts.predictions import Predictions
from roadseg.errors import InputError
from roadseg.graph.network import Shapes
from roadseg.graph.tracing import trace
from roadseg.rasters.grid import LON_LAT, Grid
from roadseg.settings.graph import GraphSettings

log = logging.getLogger(__name__)

LAYER = "roads"
PIXEL_NOTE = (
    "The images have no georeference, so these are pixel coordinates: "
    "x to the right and y down from each image's top left corner."
)
_LONGEST_SEGMENT_PX = 1000  # A long straight line in one CRS is a curve in another.

Edges = tuple[Shapes, dict[str, NDArray[Any]]]


def export_graph(
    predictions: Predictions,
    out: Path,
    format: Literal["geojson", "gpkg"],
    threshold: float,
    settings: GraphSettings,
) -> None:
    crs = _output_crs(predictions, format)
    about = {"credits": "; ".join(predictions.credits)} if predictions.credits else {}
    if crs is None:
        log.warning(PIXEL_NOTE)
        about |= {"description": PIXEL_NOTE, "coordinate_units": "pixels"}
    edges = _edges(predictions, threshold, settings, crs)
    if format == "geojson":
        _write_geojson(out, edges, about)
    else:
        _write_geopackage(out, edges, about, crs)


def _output_crs(predictions: Predictions, format: str) -> str | None:
    examples: dict[str | None, str] = {}
    for name in predictions.names:
        with predictions.open(name) as road_map:
            examples.setdefault(road_map.grid.crs, name)
    if not examples:
        raise InputError(
            "The predictions hold no maps, so there are no roads to trace. Predict images first."
        )
    if None in examples and len(examples) > 1:
        plain = examples.pop(None)
        raise InputError(
            f"{next(iter(examples.values()))} is georeferenced and {plain} is not, so their roads cannot "
            "share one file. Export the two kinds from separate folders."
        )
    first = next(iter(examples))
    return first if first is None or (format == "gpkg" and len(examples) == 1) else LON_LAT


def _edges(
    predictions: Predictions, threshold: float, settings: GraphSettings, crs: str | None
) -> Iterator[Edges]:
    unit = "m" if crs else "px"
    node_count = 0
    for name in predictions.names:
        with predictions.open(name) as road_map:
            graph = trace(road_map, threshold, settings)
            lines = _placed(graph.lines, road_map.grid, crs)
        log.info("%s: %d edges, %.0f %s of road", name, len(lines), graph.lengths.sum(), unit)
        yield (
            lines,
            {
                "image": np.full(len(lines), name, object),
                "from_node": graph.nodes[:, 0] + node_count,
                "to_node": graph.nodes[:, 1] + node_count,
                f"length_{unit}": graph.lengths.round(2),
                f"width_{unit}": graph.widths.round(1),
                "confidence": graph.confidences.round(3),
                f"bridged_{unit}": graph.bridged_lengths.round(1),
            },
        )
        node_count += int(graph.nodes.max(initial=-1)) + 1


def _placed(lines: Shapes, grid: Grid, crs: str | None) -> Shapes:
    if crs is None:
        return np.asarray(shapely.transform(lines, lambda pixels: pixels.round(2)))
    if crs != LON_LAT:
        return np.asarray(shapely.transform(lines, lambda pixels: grid.to_crs(pixels, crs)))
    lines = shapely.transform(shapely.segmentize(lines, _LONGEST_SEGMENT_PX), lambda xy: grid.to_crs(xy, crs))
    west, _, east, _ = shapely.bounds(lines).T
    for index in np.flatnonzero((east > 180) | (west < -180) | (east - west > 180)):
        lines[index] = _cut_at_antimeridian(lines[index])
    return np.asarray(shapely.transform(lines, lambda degrees: degrees.round(7)))  # About a centimetre.


def _cut_at_antimeridian(line: shapely.LineString) -> shapely.Geometry:
    """As RFC 7946 asks. Also brings longitudes counted from 0 to 360 into its range."""
    lon, lat = shapely.get_coordinates(line).T
    whole = np.column_stack([np.unwrap(lon, period=360), lat])
    shifted = shapely.linestrings([whole + np.array([turn, 0]) for turn in (-360, 0, 360)])
    parts = shapely.get_parts(shapely.clip_by_rect(shifted, -180, -91, 180, 91))
    return parts[0] if len(parts) == 1 else shapely.multilinestrings(parts)


def _write_geojson(out: Path, edges: Iterable[Edges], about: dict[str, str]) -> None:
    with out.open("w", encoding="utf-8") as file:
        head = json.dumps({"type": "FeatureCollection", "name": LAYER, **about})
        file.write(head.removesuffix("}") + ', "features": [')
        separator = "\n"
        for lines, columns in edges:
            rows = zip(*(column.tolist() for column in columns.values()), strict=True)
            for geometry, row in zip(shapely.to_geojson(lines), rows, strict=True):
                properties = json.dumps(dict(zip(columns, row, strict=True)))
                file.write(
                    f'{separator}{{"type": "Feature", "properties": {properties}, "geometry": {geometry}}}'
                )
                separator = ",\n"
        file.write("\n]}\n")


def _write_geopackage(out: Path, edges: Iterable[Edges], about: dict[str, str], crs: str | None) -> None:
    import pyogrio.raw

    for index, (lines, columns) in enumerate(edges):
        pyogrio.raw.write(
            out,
            shapely.to_wkb(lines),
            list(columns.values()),
            list(columns),
            layer=LAYER,
            driver="GPKG",
            geometry_type="MultiLineString" if crs == LON_LAT else "LineString",
            promote_to_multi=crs == LON_LAT,
            crs="EPSG:4326" if crs == LON_LAT else crs or 'LOCAL_CS["Pixels",UNIT["pixel",1]]',
            append=index > 0,
            layer_metadata={key.upper(): text for key, text in about.items()} or None,
            # GDAL before 3.7 warns of any later version.
            dataset_options={"VERSION": "1.2"},
        )
