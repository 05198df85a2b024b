"""Rank the differences of all scenes together, the longest and surest first."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import shapely

from roadseg.data.labels.attributes import is_missing
from roadseg.data.road_file import RoadFile
from roadseg.geo.grid import LON_LAT
from roadseg.roads.diff.comparing import Comparison, Missing, Unseen
from roadseg.roads.graph.placing import placed


class Finding(NamedTuple):
    comparison: Comparison
    pixels: shapely.LineString
    degrees: shapely.LineString
    properties: dict[str, Any]


def missing_roads(comparisons: Sequence[Comparison]) -> list[Finding]:
    return _ranked(
        _with(finding, width_m=round(width_m, 1), start_joined=start, end_joined=end)
        for own in comparisons
        for finding, width_m, (start, end) in zip(
            _findings(own, own.missing),
            own.missing.widths_m.tolist(),
            own.missing.joined.tolist(),
            strict=True,
        )
    )


def unseen_roads(comparisons: Sequence[Comparison], road_map: RoadFile) -> list[Finding]:
    return _ranked(
        _with(finding, **_map_columns(road_map.attributes[owner]))
        for own in comparisons
        for finding, owner in zip(_findings(own, own.unseen), own.unseen.owners, strict=True)
    )


def _findings(comparison: Comparison, found: Missing | Unseen) -> Iterator[Finding]:
    degrees = placed(found.lines, comparison.scene.grid, LON_LAT)
    lengths_m = comparison.ground.lengths(found.lines).tolist()
    for index, (length_m, confidence) in enumerate(zip(lengths_m, found.confidences.tolist(), strict=True)):
        properties = {
            "score": round(length_m * confidence, 1),
            "length_m": round(length_m, 2),
            "confidence": round(confidence, 3),
            "image": comparison.scene.name,
        }
        yield Finding(comparison, found.lines[index], degrees[index], properties)


def _with(finding: Finding, /, **properties: Any) -> Finding:
    return finding._replace(properties=finding.properties | properties)


def _ranked(findings: Iterator[Finding]) -> list[Finding]:
    ordered = sorted(findings, key=lambda finding: -finding.properties["score"])
    return [own._replace(properties={"rank": rank, **own.properties}) for rank, own in enumerate(ordered, 1)]


def _map_columns(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """With a prefix, so that none hides a column of ours, and in forms that JSON has."""
    return {
        f"map_{key}": value if isinstance(value, int | float) and abs(value) < math.inf else str(value)
        for key, value in attributes.items()
        if not is_missing(value)
    }
