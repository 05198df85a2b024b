"""What a task tells the page about itself."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.dataset import Sample
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.schema import LabelSchema, Thresholds
from roadseg.data.labels.painting import class_colours
from roadseg.geo.grid import Grid
from roadseg.settings.prediction import ExportSettings


class Scorer(Protocol):
    def add(self, decided: Any, truth: Bytes, valid: Flags | None = None, /) -> float:
        """Gives the image's own score."""

    def scores(self) -> dict[str, Any]: ...


class Table(NamedTuple):
    title: str
    text: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | float | None]]
    """A row starts with its name. A float is a score, and gets a shade if the table is `shaded`."""
    shaded: bool = False


class Terms(ABC):
    title: ClassVar[str]
    score_titles: ClassVar[Mapping[str, str]]
    """The scores to lead with, the main one first."""
    baseline_title: ClassVar[str]
    case_title: ClassVar[str]
    """Of an image's own score."""

    def __init__(self, labels: LabelSchema, export: ExportSettings) -> None:
        self.labels, self.export = labels, export

    @property
    def legend(self) -> dict[str, str]:
        colours = (f"#{colour.tobytes().hex()}" for colour in class_colours(self.labels))
        return dict(zip(self.labels.names, colours, strict=True))

    @abstractmethod
    def scorer(self) -> Scorer: ...

    @abstractmethod
    def decided(self, predictions: Predictions, name: str, is_test: bool) -> tuple[Any, Grid]:
        """An image's answer as the scorer takes it, and the image's grid. A test image's may be reduced."""

    @abstractmethod
    def baseline(self, scorer: Any) -> float:
        """What the trivial answer scores on the images that a scorer has seen."""

    @abstractmethod
    def paint(self, decided: Any, size: tuple[int, int]) -> Bytes:
        """RGBA to lay over a picture of that height and width."""

    @abstractmethod
    def paint_labels(self, sample: Sample, size: tuple[int, int]) -> Bytes: ...

    def tables(self, scorer: Any, thresholds: Thresholds) -> list[Table]:
        return []


def faded(paint: np.ndarray, opacity: float = 0.55) -> Bytes:
    return np.asarray(paint * np.array([1, 1, 1, opacity], np.float32), np.uint8)
