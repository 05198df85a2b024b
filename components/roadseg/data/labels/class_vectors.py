"""A set of vector files whose features have a class attribute, drawn as exclusive classes."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import shapely

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.schema import LabelSchema
from roadseg.data.labels.attributes import Tags, as_tags, as_text
from roadseg.data.labels.class_masks import IGNORED
from roadseg.data.labels.road_shapes import Roads
from roadseg.data.labels.road_widths import width_m
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, with_validity
from roadseg.geo.vectors import read_features
from roadseg.settings.data import DataSettings

log = logging.getLogger(__name__)

_BACKGROUND_NAMES = ("background", "bg", "other", "others", "none", "rest", "clutter")
_ID_ATTRIBUTE = re.compile(r"class|label|categ|code|kind|type|cover|^(dn|value)$")


class ClassVectorSet:
    def __init__(self, uris: Sequence[str], labels: LabelSchema, settings: DataSettings) -> None:
        self._numbers = _numbers_by_text(labels)
        layers, tags, owners = {}, [], []
        for uri in uris:
            geometries, attributes, crs, _ = read_features(uri)
            kept = np.flatnonzero(shapely.get_dimensions(geometries) > 0)
            layers[uri] = shapely.make_valid(geometries[kept], method="structure"), crs
            tags += [as_tags(attributes[index]) for index in kept]
            owners += [uri] * len(kept)
        self._attribute = (settings.class_attribute or self._find_attribute(tags, uris[0])).strip().lower()
        numbers = [self._number(own, uri) for own, uri in zip(tags, owners, strict=True)]
        self._names = dict(enumerate(labels.names)) | {IGNORED: "ignored"}
        self._counts = Counter(numbers)
        self._background = _background_of(labels, self._counts)
        self._layers: dict[str, tuple[Roads, Bytes]] = {}
        features = zip(numbers, tags, strict=True)
        for uri, (shapes, crs) in layers.items():
            own = list(islice(features, len(shapes)))
            # Small polygons lie on large ones, and lines on all, as a bridge lies on its river.
            order = np.argsort(-shapely.area(shapes), kind="stable").tolist()
            widths_m = [width_m(own[index][1], settings.road_width_m) for index in order]
            classes = np.array([own[index][0] for index in order], np.uint8)
            self._layers[uri] = Roads(shapes[order], widths_m, crs), classes
        log.info("Features: %s", self)

    def roads(self, uri: str) -> Roads:
        """A file's shapes, of every class."""
        return self._layers[uri][0]

    def drawing(self, uri: str, grid: Grid) -> "ClassDrawing":
        return ClassDrawing(*self._layers[uri], self._background, grid)

    def by_kind(self, drawn: bool) -> dict[str, int]:
        return {self._names[n]: count for n, count in self._counts.most_common() if (n != IGNORED) == drawn}

    def __str__(self) -> str:
        drawn = ", ".join(f"{count:,} {name}" for name, count in self.by_kind(True).items()) or "none"
        rest = "does not count" if self._background == IGNORED else f"is {self._names[self._background]}"
        return f"drew {drawn}, by the attribute '{self._attribute}'; other ground {rest}"

    def _find_attribute(self, tags: Sequence[Tags], uri: str) -> str:
        hits = Counter(key for own in tags for key, text in own.items() if text in self._numbers)
        named = {key: n for key, n in hits.items() if any(not own.get(key, "0").isdecimal() for own in tags)}
        best = [key for key, count in named.items() if count == max(named.values())]
        # Any column of small numbers, such as lanes, can pass for ids, so its title must say what it is.
        best = best or [key for key in hits if _ID_ATTRIBUTE.search(key)]
        readings = {tuple(self._numbers.get(own.get(key, "")) for own in tags) for key in best}
        if len(readings) == 1 or not tags:
            return next(iter(best), "")
        cause = (
            f"could have its classes in {' or '.join(best)}"
            if best
            else "has no attribute that plainly holds the table's names or ids"
        )
        raise InputError(f"{uri} {cause}. Name the attribute in data.class_attribute.")

    def _number(self, tags: Tags, uri: str) -> int:
        if (text := tags.get(self._attribute)) is None:
            raise InputError(
                f"{uri} has a feature with no '{self._attribute}'. Give it a class, or remove it."
            )
        if text not in self._numbers:
            raise InputError(
                f"{uri} has the {self._attribute} '{text}', which the table of classes lacks. Add it to the "
                "table, or correct the feature."
            )
        return self._numbers[text]


@dataclass(frozen=True)
class ClassDrawing:
    shapes: Roads
    classes: Bytes
    background: int
    grid: Grid

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        mask = self.shapes.draw(self.grid.window(top, left, height, width), self.classes, self.background)
        return with_validity(mask, mask != IGNORED)


def _numbers_by_text(labels: LabelSchema) -> dict[str, int]:
    numbers = dict.fromkeys(map(as_text, (*labels.ignored_values, *labels.ignored_names)), IGNORED)
    for number, label in enumerate(labels.classes):
        numbers |= dict.fromkeys(map(as_text, label.values), number)
    for number, label in enumerate(labels.classes):
        numbers |= dict.fromkeys(map(as_text, (label.name, *label.other_names)), number)
    return numbers


def _background_of(labels: LabelSchema, counts: Counter[int]) -> int:
    """The class of ground that no feature covers: one named so, or else an id 0 that nothing is drawn in."""
    named = [n for n, label in enumerate(labels.classes) if label.name.casefold() in _BACKGROUND_NAMES]
    unused = [n for n, label in enumerate(labels.classes) if 0 in label.values and not counts[n]]
    return next(iter(named + unused), IGNORED)
