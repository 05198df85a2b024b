"""Road graphs as the features of a file: edges and nodes in its CRS, with their columns."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from roadseg.geo.grid import LON_LAT, Grid, Points
from roadseg.roads.graph.network import Shapes
from roadseg.roads.graph.tracing import RoadGraph

PIXEL_CRS = 'LOCAL_CS["Pixels",UNIT["pixel",1]]'
DEGREE_DECIMALS = 7  # About a centimetre, and all that OpenStreetMap keeps.
_LONGEST_SEGMENT_PX = 1000  # A long straight line in one CRS is a curve in another.


class Layer(NamedTuple):
    shapes: Shapes
    columns: dict[str, NDArray[Any]]

    def rows(self) -> Iterator[dict[str, Any]]:
        for row in zip(*(column.tolist() for column in self.columns.values()), strict=True):
            yield dict(zip(self.columns, row, strict=True))


class Layers(NamedTuple):
    edges: Layer
    nodes: Layer


def layers(graphs: Mapping[str, RoadGraph], crs: str | None) -> Iterator[Layers]:
    """One pair for each graph, with node numbers that run on from one to the next."""
    unit = "m" if crs else "px"
    node_count = 0
    for name, graph in graphs.items():
        lines = placed(graph.lines, graph.grid, crs)
        edges = {
            "image": np.full(len(lines), name, object),
            "from_node": graph.nodes[:, 0] + node_count,
            "to_node": graph.nodes[:, 1] + node_count,
            f"length_{unit}": graph.lengths.round(2),
            f"width_{unit}": graph.widths.round(1),
            "confidence": graph.confidences.round(3),
            f"bridged_{unit}": graph.bridged_lengths.round(1),
        }
        numbers, first, degrees = np.unique(graph.nodes, return_index=True, return_counts=True)
        points = shapely.get_point(lines[:, None], [0, -1]).ravel()[first]
        nodes = {"image": np.full(len(points), name, object), "node": numbers + node_count, "degree": degrees}
        yield Layers(Layer(lines, edges), Layer(points, nodes))
        node_count += len(numbers)


def placed(lines: Shapes, grid: Grid, crs: str | None) -> Shapes:
    """From a grid's pixels to the CRS. Lines that cross the antimeridian stay whole."""
    if crs is None:
        return np.asarray(shapely.transform(lines, lambda pixels: pixels.round(2)))
    if crs != LON_LAT:
        return np.asarray(shapely.transform(lines, lambda pixels: grid.to_crs(pixels, crs)))

    def to_degrees(pixels: Points) -> Points:
        degrees = grid.to_crs(pixels, crs)
        degrees[:, 0] -= 360 * np.round(degrees[:, 0] / 360)  # Some grids count longitudes from 0 to 360.
        return degrees.round(DEGREE_DECIMALS)

    return np.asarray(shapely.transform(shapely.segmentize(lines, _LONGEST_SEGMENT_PX), to_degrees))


def cut_at_antimeridian(shapes: Shapes) -> Shapes:
    """Lines or polygons in degrees, cut as RFC 7946 asks."""
    cut = shapes.copy()
    west, _, east, _ = shapely.bounds(shapes).T
    for index in np.flatnonzero(east - west > 180):
        lon, lat = shapely.get_coordinates(shapes[index]).T
        whole = np.column_stack([np.unwrap(lon, period=360), lat])
        shifted = [
            shapely.set_coordinates(shapes[index], whole + np.array([turn, 0])) for turn in (-360, 0, 360)
        ]
        parts = shapely.get_parts(shapely.clip_by_rect(shifted, -180, -91, 180, 91))
        parts = shapely.transform(parts, lambda degrees: degrees.round(DEGREE_DECIMALS))
        gather = (
            shapely.multipolygons if shapely.get_dimensions(shapes[index]) == 2 else shapely.multilinestrings
        )
        cut[index] = parts[0] if len(parts) == 1 else gather(parts)
    return cut
