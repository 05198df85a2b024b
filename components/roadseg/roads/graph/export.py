"""Write the road graphs of a set of maps as one GeoJSON or GeoPackage file, with a feature per edge."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import shapely
from numpy.typing import NDArray

from roadseg.artifacts.predictions import Predictions
from roadseg.errors import InputError, RoadsegError
from roadseg.geo.grid import LON_LAT, Grid
from roadseg.roads.graph.network import Shapes
from roadseg.roads.graph.tracing import RoadGraph, trace
from roadseg.settings.graph import GraphSettings

log = logging.getLogger(__name__)

LAYER = "roads"
PIXEL_NOTE = (
    "The images have no georeference, so these are pixel coordinates: "
    "x to the right and y down from each image's top left corner."
)
_LONGEST_SEGMENT_PX = 1000  # A long straight line in one CRS is a curve in another.

Format = Literal["geojson", "gpkg"]
Edges = tuple[Shapes, dict[str, NDArray[Any]]]


def export_graph(
    predictions: Predictions, out: Path, format: Format, threshold: float, settings: GraphSettings
) -> None:
    write_graphs(trace_all(predictions, threshold, settings), out, format, predictions.credits)


def trace_all(predictions: Predictions, threshold: float, settings: GraphSettings) -> dict[str, RoadGraph]:
    graphs, examples = {}, {}
    for name in predictions.names:
        with predictions.open(name) as road_map:
            unit = "m" if road_map.grid.crs else "px"
            examples[unit] = name
            if len(examples) > 1:
                raise InputError(
                    f"{examples['m']} is georeferenced and {examples['px']} is not, so their roads cannot "
                    "share one file. Export the two kinds from separate folders."
                )
            graph = graphs[name] = trace(road_map, threshold, settings)
        log.info("%s: %d edges, %.0f %s of road", name, len(graph.lines), graph.lengths.sum(), unit)
    if not graphs:
        raise InputError(f"{predictions.source} holds no maps to trace. Predict some images first.")
    if "px" in examples:
        log.warning(PIXEL_NOTE)
    return graphs


def write_graphs(graphs: Mapping[str, RoadGraph], out: Path, format: Format, credits: Sequence[str]) -> None:
    crs, *others = {graph.grid.crs for graph in graphs.values()}
    about = {"credits": "; ".join(credits)} if credits else {}
    if crs is None:
        about |= {"description": PIXEL_NOTE, "coordinate_units": "pixels"}
    elif others or format == "geojson":
        crs = LON_LAT
    if format == "geojson":
        _write_geojson(out, _edges(graphs, crs), about)
    else:
        _write_geopackage(out, _edges(graphs, crs), about, crs)


def _edges(graphs: Mapping[str, RoadGraph], crs: str | None) -> Iterator[Edges]:
    unit = "m" if crs else "px"
    node_count = 0
    for name, graph in graphs.items():
        lines = _placed(graph.lines, graph.grid, crs)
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
    import pyogrio.errors
    import pyogrio.raw

    options = {
        "layer": LAYER,
        "driver": "GPKG",
        "geometry_type": "MultiLineString" if crs == LON_LAT else "LineString",
        "promote_to_multi": crs == LON_LAT,
        "crs": "EPSG:4326" if crs == LON_LAT else crs or 'LOCAL_CS["Pixels",UNIT["pixel",1]]',
        "layer_metadata": {key.upper(): text for key, text in about.items()} or None,
        "dataset_options": {"VERSION": "1.2"},  # GDAL before 3.7 warns of any later version.
    }
    try:
        for index, (lines, columns) in enumerate(edges):
            fields = list(columns.values()), list(columns)
            pyogrio.raw.write(out, shapely.to_wkb(lines), *fields, append=index > 0, **options)
        # GDAL builds the index last, as it closes the file, and raises nothing if that fails.
        if not pyogrio.read_info(out)["capabilities"]["fast_spatial_filter"]:
            raise pyogrio.errors.DataSourceError("its index was lost")
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise RoadsegError(f"Cannot write {out.name} ({error}). Free some disk space.") from None
