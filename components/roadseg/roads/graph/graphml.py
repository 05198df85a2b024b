"""Write road graphs as GraphML in the form that `osmnx.load_graphml` reads."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import networkx
import shapely

from roadseg.paths import printable
from roadseg.roads.graph.placing import PIXEL_CRS, Layers


def write_graphml(out: Path, parts: Iterable[Layers], about: Mapping[str, str], crs: str | None) -> None:
    """OSMnx routes on directed edges, so each road is written once in each direction."""
    graph = networkx.MultiDiGraph()
    graph.graph.update(_as_text({**about, "crs": "epsg:4326" if crs else PIXEL_CRS, "simplified": True}))
    road_count = 0
    for edges, nodes in parts:
        for (x, y), node in zip(shapely.get_coordinates(nodes.shapes).tolist(), nodes.rows(), strict=True):
            graph.add_node(node["node"], **_as_text({"x": x, "y": y, "street_count": node["degree"]}))
        for line, edge in zip(edges.shapes, edges.rows(), strict=True):
            road_count += 1
            start, end = edge.pop("from_node"), edge.pop("to_node")
            length = edge["length_m" if crs else "length_px"]
            # `highway=road` is OpenStreetMap's tag for a road of unknown class.
            edge |= {"osmid": road_count, "highway": "road", "oneway": False, "length": length}
            graph.add_edge(start, end, **_as_text(edge | {"reversed": False, "geometry": line}))
            graph.add_edge(end, start, **_as_text(edge | {"reversed": True, "geometry": line.reverse()}))
    networkx.write_graphml(graph, out)


def _as_text(attributes: Mapping[str, Any]) -> dict[str, str]:
    """OSMnx converts values from text itself, and fails on any that the file gives another type."""
    return {key: printable(str(value)) for key, value in attributes.items()}
