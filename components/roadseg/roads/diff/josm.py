"""Write missing roads in JOSM's file format, as a layer to trace from and not to upload."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import shapely

from roadseg.paths import printable
from roadseg.roads.diff.ranking import Finding
from roadseg.roads.graph.placing import DEGREE_DECIMALS

# OpenStreetMap's own limits.
_MAX_WAY_NODES = 2000
_MAX_VALUE_CHARS = 255
_WAY_NOTE = "Predicted from imagery. Check that it exists, and set its class."
_JOINT_NOTE = "Join to the mapped road here."


def write_josm(out: Path, missing: Sequence[Finding], credits: Sequence[str]) -> None:
    """A negative id marks an object as new. osmium's writer cannot set `upload` to `never`."""
    root = Element("osm", version="0.6", generator="roadseg", upload="never")
    if credits:
        SubElement(root, "note").text = printable("; ".join(credits))
    nodes: dict[tuple[float, float], Element] = {}

    def node_at(lon: float, lat: float) -> Element:
        if (lon, lat) not in nodes:
            place = {"lat": f"{lat:.{DEGREE_DECIMALS}f}", "lon": f"{lon:.{DEGREE_DECIMALS}f}"}
            nodes[lon, lat] = SubElement(root, "node", {"id": str(-1 - len(nodes)), **place})
        return nodes[lon, lat]

    ways: list[Element] = []
    for finding in missing:
        about = finding.properties
        line = shapely.remove_repeated_points(finding.degrees)
        own = [node_at(*point) for point in shapely.get_coordinates(line).tolist()]
        for node, is_joined in ((own[0], about["start_joined"]), (own[-1], about["end_joined"])):
            if is_joined and not len(node):
                _add_tags(node, {"fixme": _JOINT_NOTE})
        tags = {"highway": "road", "fixme": _WAY_NOTE, "source": "; ".join(["roadseg", *credits])}
        tags |= {f"roadseg:{key}": str(about[key]) for key in ("rank", "confidence", "width_m")}
        for start in range(0, len(own) - 1, _MAX_WAY_NODES - 1):
            ways.append(way := Element("way", id=str(-1 - len(ways))))
            for node in own[start : start + _MAX_WAY_NODES]:
                SubElement(way, "nd", ref=node.attrib["id"])
            _add_tags(way, tags)
    root.extend(ways)
    indent(root)
    ElementTree(root).write(out, encoding="UTF-8", xml_declaration=True)


def _add_tags(element: Element, tags: Mapping[str, str]) -> None:
    for key, value in tags.items():
        SubElement(element, "tag", k=key, v=printable(value)[:_MAX_VALUE_CHARS])
