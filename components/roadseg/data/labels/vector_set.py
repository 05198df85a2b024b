"""A set of vector files, whose features are all judged by one rule."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np
import shapely

from roadseg.data.labels.attributes import as_tags
from roadseg.data.labels.drawing import Drawing
from roadseg.data.labels.road_kinds import Feature, Kind, kinds_of
from roadseg.data.labels.road_shapes import Roads
from roadseg.data.labels.road_widths import width_m
from roadseg.errors import InputError
from roadseg.geo.grid import Grid
from roadseg.geo.vectors import read_features
from roadseg.settings.data import DataSettings

LISTED_KINDS = 6

log = logging.getLogger(__name__)


class VectorSet:
    def __init__(self, uris: Sequence[str], settings: DataSettings) -> None:
        """A damaged file fails only for itself, so that all of a set's faults can be listed at once."""
        self._roads: dict[str, Roads | str] = {}
        layers, features = {}, []
        for uri in uris:
            try:
                geometries, attributes, crs, _ = read_features(uri)
            except InputError as error:
                self._roads[uri] = str(error)
                continue
            dimensions = shapely.get_dimensions(geometries)
            kept = np.flatnonzero(dimensions > 0)
            layers[uri] = geometries[kept], crs
            features += [Feature(as_tags(attributes[index]), dimensions[index] == 1) for index in kept]
        source = uris[0] if len(uris) == 1 else f"The set of {uris[0]}"
        self.counts = Counter[Kind]()
        try:
            kinds = kinds_of(features, settings.road_filter, source)
        except InputError as error:
            self._roads |= dict.fromkeys(layers, str(error))
            return
        self.counts.update(kinds)
        judged = zip(features, kinds, strict=True)
        for uri, (geometries, crs) in layers.items():
            own = list(islice(judged, len(geometries)))
            shapes = geometries[np.array([kind.is_road for _, kind in own], bool)]
            widths_m = [width_m(feature.tags, settings.road_width_m) for feature, kind in own if kind.is_road]
            self._roads[uri] = Roads(shapely.make_valid(shapes, method="structure"), widths_m, crs)
        log.info("Features: %s", self)

    def roads(self, uri: str) -> Roads:
        if isinstance(found := self._roads[uri], str):
            raise InputError(found)
        return found

    def drawing(self, uri: str, grid: Grid) -> Drawing:
        return Drawing(self.roads(uri), grid)

    def by_kind(self, drawn: bool) -> dict[str, int]:
        return {kind.name: count for kind, count in self.counts.most_common() if kind.is_road == drawn}

    def __str__(self) -> str:
        return describe_kinds(self.counts, "drew")


def describe_kinds(counts: Counter[Kind], verb: str) -> str:
    """`verb` says what became of the roads."""

    def listed(is_road: bool) -> str:
        own = [(kind.name, count) for kind, count in counts.most_common() if kind.is_road == is_road]
        named = [f"{count:,} {name}" for name, count in own[:LISTED_KINDS]]
        rest = sum(count for _, count in own[LISTED_KINDS:])
        return ", ".join(named + [f"{rest:,} others"] * bool(rest)) or "none"

    return f"{verb} {listed(True)}; left out {listed(False)}"
