"""Write shapes as GeoJSON, one feature to a line of text."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import shapely

from roadseg.roads.graph.network import Shapes


def write_geojson(
    out: Path, about: Mapping[str, str], batches: Iterable[tuple[Shapes, Iterable[Mapping[str, Any]]]]
) -> None:
    """`about` holds the collection's own members. Each batch has shapes and their properties."""
    with out.open("w", encoding="utf-8") as file:
        head = json.dumps({"type": "FeatureCollection", **about})
        file.write(head.removesuffix("}") + ', "features": [')
        separator = "\n"
        for lines, rows in batches:
            for geometry, row in zip(shapely.to_geojson(lines), rows, strict=True):
                properties = json.dumps(row)
                file.write(
                    f'{separator}{{"type": "Feature", "properties": {properties}, "geometry": {geometry}}}'
                )
                separator = ",\n"
        file.write("\n]}\n")
