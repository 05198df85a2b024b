"""The roads of one vector file or of OpenStreetMap, judged as labels are, with their attributes kept."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from roadseg import storage
from roadseg.data.area.osm_roads import extract_features
from roadseg.data.area.ways import OSM_CREDIT
from roadseg.data.files.naming import is_extract
from roadseg.data.labels.attributes import as_tags
from roadseg.data.labels.road_kinds import Feature, is_osm, kinds_of
from roadseg.data.labels.road_shapes import Roads
from roadseg.data.labels.road_widths import width_m
from roadseg.data.labels.vector_set import describe_kinds
from roadseg.geo.grid import Grid
from roadseg.geo.vectors import Features, read_features
from roadseg.settings.data import DataSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RoadFile:
    source: str
    roads: Roads
    attributes: list[dict[str, Any]]
    """One entry for each of the roads' shapes."""
    credits: tuple[str, ...]


def read_road_file(uri: storage.Uri, settings: DataSettings, grids: Sequence[Grid] | None = None) -> RoadFile:
    """Given `grids`, roads that lie elsewhere may be left out."""
    return judged(extract_features(uri, grids) if is_extract(uri) else read_features(uri), settings, str(uri))


def judged(found: Features, settings: DataSettings, source: str) -> RoadFile:
    dimensions = shapely.get_dimensions(found.geometries)
    drawn = np.flatnonzero(dimensions > 0)
    features = [Feature(as_tags(found.tags[index]), dimensions[index] == 1) for index in drawn]
    kinds = kinds_of(features, settings.road_filter, source)
    log.info("%s: %s", source, describe_kinds(Counter(kinds), "took"))
    kept = drawn[np.array([kind.is_road for kind in kinds], bool)]
    tags = [feature.tags for feature, kind in zip(features, kinds, strict=True) if kind.is_road]
    shapes = shapely.make_valid(found.geometries[kept], method="structure")
    credits = [*found.credits, OSM_CREDIT if any(map(is_osm, tags)) else None, settings.credit]
    return RoadFile(
        source,
        Roads(shapes, [width_m(own, settings.road_width_m) for own in tags], found.crs),
        [found.tags[index] for index in kept],
        tuple(dict.fromkeys(filter(None, credits))),
    )
