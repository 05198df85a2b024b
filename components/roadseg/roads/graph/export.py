"""Write the road graphs of a set of maps as one GeoJSON, GeoPackage or GraphML file."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

import shapely

from roadseg.artifacts.predictions import Predictions
from roadseg.errors import InputError, RoadsegError
from roadseg.geo.grid import LON_LAT
from roadseg.roads.graph.geojson import write_geojson
from roadseg.roads.graph.network import Shapes
from roadseg.roads.graph.placing import PIXEL_CRS, Layer, Layers, cut_at_antimeridian, layers
from roadseg.roads.graph.tracing import RoadGraph, trace
from roadseg.settings.graph import GraphSettings

log = logging.getLogger(__name__)

LAYER = "roads"
NODE_LAYER = "nodes"
PIXEL_NOTE = (
    "The images have no georeference, so these are pixel coordinates: "
    "x to the right and y down from each image's top left corner."
)

Format = Literal["geojson", "gpkg", "graphml"]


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
    elif others or format != "gpkg":
        crs = LON_LAT
    if format == "graphml":
        from roadseg.roads.graph.graphml import write_graphml  # NetworkX is slow to import.

        write_graphml(out, layers(graphs, crs), about, crs)
    elif format == "geojson":
        batches = ((_lines(edges, crs), edges.rows()) for edges, _ in layers(graphs, crs))
        write_geojson(out, {"name": LAYER, **about}, batches)
    else:
        _write_geopackage(out, layers(graphs, crs), about, crs)


def _lines(edges: Layer, crs: str | None) -> Shapes:
    return cut_at_antimeridian(edges.shapes) if crs == LON_LAT else edges.shapes


def _write_geopackage(out: Path, parts: Iterable[Layers], about: dict[str, str], crs: str | None) -> None:
    import pyogrio.errors
    import pyogrio.raw

    options = {
        "driver": "GPKG",
        "crs": "EPSG:4326" if crs == LON_LAT else crs or PIXEL_CRS,
        "layer_metadata": {key.upper(): text for key, text in about.items()} or None,
        "dataset_options": {"VERSION": "1.2"},  # GDAL before 3.7 warns of any later version.
    }
    try:
        for index, (edges, nodes) in enumerate(parts):
            # The roads come first, as programs that name no layer read the first.
            for name, shapes, columns, kind in (
                (
                    LAYER,
                    _lines(edges, crs),
                    edges.columns,
                    "MultiLineString" if crs == LON_LAT else "LineString",
                ),
                (NODE_LAYER, nodes.shapes, nodes.columns, "Point"),
            ):
                pyogrio.raw.write(
                    out,
                    shapely.to_wkb(shapes),
                    list(columns.values()),
                    list(columns),
                    layer=name,
                    geometry_type=kind,
                    promote_to_multi=kind == "MultiLineString",
                    append=index > 0,
                    **options,
                )
        # GDAL builds the index last, as it closes the file, and raises nothing if that fails.
        for name in (LAYER, NODE_LAYER):
            if not pyogrio.read_info(out, layer=name)["capabilities"]["fast_spatial_filter"]:
                raise pyogrio.errors.DataSourceError("its index was lost")
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise RoadsegError(f"Cannot write {out.name} ({error}). Free some disk space.") from None
