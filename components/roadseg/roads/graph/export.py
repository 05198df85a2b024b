"""Write the road graphs of a set of maps as one GeoJSON, GeoPackage or GraphML file."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from roadseg.artifacts.predictions import Predictions
from roadseg.errors import InputError
from roadseg.geo.grid import LON_LAT, Grid
from roadseg.roads.graph.geojson import write_geojson
from roadseg.roads.graph.geopackage import write_geopackage
from roadseg.roads.graph.network import Shapes
from roadseg.roads.graph.placing import Layer, Layers, cut_at_antimeridian, layers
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
    crs, about = file_terms([graph.grid for graph in graphs.values()], format, credits)
    if format == "graphml":
        from roadseg.roads.graph.graphml import write_graphml  # NetworkX is slow to import.

        write_graphml(out, layers(graphs, crs), about, crs)
    elif format == "geojson":
        batches = ((_lines(edges, crs), edges.rows()) for edges, _ in layers(graphs, crs))
        write_geojson(out, {"name": LAYER, **about}, batches)
    else:
        write_geopackage(out, _typed_layers(layers(graphs, crs), crs), about, crs)


def file_terms(
    grids: Iterable[Grid], format: str, credits: Sequence[str]
) -> tuple[str | None, dict[str, str]]:
    """The CRS of a vector file of these grids' shapes, or None for pixels, and what it says about itself."""
    crs, *others = {grid.crs for grid in grids}
    about = {"credits": "; ".join(credits)} if credits else {}
    if crs is None:
        return None, about | {"description": PIXEL_NOTE, "coordinate_units": "pixels"}
    return LON_LAT if others or format != "gpkg" else crs, about


def _lines(edges: Layer, crs: str | None) -> Shapes:
    return cut_at_antimeridian(edges.shapes) if crs == LON_LAT else edges.shapes


def _typed_layers(parts: Iterable[Layers], crs: str | None) -> Iterator[tuple[str, str, Layer]]:
    """The roads come first, as programs that name no layer read the first."""
    for edges, nodes in parts:
        yield (
            LAYER,
            "MultiLineString" if crs == LON_LAT else "LineString",
            edges._replace(shapes=_lines(edges, crs)),
        )
        yield NODE_LAYER, "Point", nodes
