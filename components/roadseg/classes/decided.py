"""Views of a map of exclusive classes once the likeliest class has won."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.maps import blocks
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.schema import ROADS, LabelSchema
from roadseg.classes.metrics import likeliest
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, Reader, with_validity

_MANY_CHANNELS = 2


@dataclass(frozen=True)
class Recoded:
    """Each pixel's class, as its value in `codes`. The source is read in small blocks."""

    source: Reader
    codes: np.ndarray

    @property
    def grid(self) -> Grid:
        return self.source.grid

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        values, valid = np.empty((height, width), self.codes.dtype), np.ones((height, width), bool)
        for y, x, rows, columns in blocks(Grid(height, width), _MANY_CHANNELS):
            piece = np.s_[y : y + rows, x : x + columns]
            own, known = self.source.read(top + y, left + x, rows, columns)
            values[piece], valid[piece] = self.codes[likeliest(own)], True if known is None else known
        return with_validity(values, valid)


def class_number(labels: LabelSchema, name: str) -> int:
    for number, label in enumerate(labels.classes):
        if name.strip().casefold() in (own.casefold() for own in (label.name, *label.other_names)):
            return number
    raise InputError(
        f"There is no class '{name}' to take for roads. Choose one of: {', '.join(labels.names)}."
    )


def as_roads(predictions: Predictions, name: str) -> Predictions:
    """One class, as a map of roads that is 255 where it wins."""
    numbers = np.arange(len(predictions.labels.classes))
    codes = (numbers == class_number(predictions.labels, name)) * np.uint8(255)

    @contextmanager
    def open_roads(image: str, grid: Grid | None) -> Iterator[Reader]:
        with predictions.open(image, grid) as reader:
            yield Recoded(reader, codes)

    return replace(predictions, opener=open_roads, labels=ROADS, thresholds={})
