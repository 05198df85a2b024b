"""The predictions artifact, and the view of it that every reader takes.

manifest.json           PredictionsManifest
maps/NAME.png|.tif      probabilities x 255 for each image, with a band for each class (see `maps`).
                        Overlapping labels have more bands (see `overlapping.bands`), and boxes no maps
validation/             a predictions artifact of the dataset's items that the model never trained on
disagreement/           of an ensemble: a map for each image of twice the members' standard deviation
review.csv              of an ensemble: the places most worth labelling next (see `review`)
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import Field

from roadseg import storage
from roadseg.artifacts.dataset import Item
from roadseg.artifacts.manifest import Manifest, kind_of
from roadseg.artifacts.maps import open_map
from roadseg.artifacts.origin import Origin
from roadseg.artifacts.review import REVIEW
from roadseg.artifacts.schema import LabelSchema, Thresholds
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, Reader
from roadseg.paths import stays_inside, without_suffix

MAPS = "maps"
DISAGREEMENT = "disagreement"
VALIDATION = "validation"


class Box(NamedTuple):
    """In pixels from the top left corner of an image of that width and height, which a CSV leaves 0."""

    x1: float
    y1: float
    x2: float
    y2: float
    width: int = 0
    height: int = 0

    @property
    def shares(self) -> np.ndarray:
        return np.divide(self[:4], (self.width, self.height) * 2)

    @classmethod
    def from_shares(cls, shares: np.ndarray, width: int, height: int) -> "Box":
        return cls._make([*np.multiply(shares, (width, height) * 2).round(2).tolist(), width, height])


class PredictionsManifest(Manifest):
    KIND = "predictions"
    VERSION = 2
    OPTIONAL = (REVIEW, f"{DISAGREEMENT}/*", f"{VALIDATION}/*")

    maps: tuple[str, ...] = ()
    """The files in maps/, in order. An image's name is its file's, less the suffix."""
    boxes: dict[str, Box] = Field(default_factory=dict)
    """By the images' names, in place of maps."""
    suffixes: dict[str, str] = Field(default_factory=dict)
    """Of the images' files, if the labels' CSV has them in its ids."""
    submission_size: tuple[int, int] | None = None
    """Of a run of overlapping labels: the width and height that it was told to submit at."""
    labels: LabelSchema
    thresholds: Thresholds = Field(default_factory=dict)
    """Only those that were tuned or given."""
    credits: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()
    """Of an ensemble: each member's share, in the order given."""
    part: tuple[int, int] | None = None
    """Index and count, if this is one shard. Its maps are then strips, which stack in the shards' order."""
    origins: tuple[Origin, ...] = ()
    """One for each model that has weight in these maps, as far as they are known."""


@dataclass(frozen=True)
class Predictions:
    source: str
    names: tuple[str, ...]
    opener: Callable[[str, Grid | None], AbstractContextManager[Reader]]
    labels: LabelSchema
    thresholds: Thresholds = field(default_factory=dict)
    """Only those that were tuned or given, until a task's `postprocessed` fills in the rest."""
    credits: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()
    part: tuple[int, int] | None = None
    validation: str | None = None
    """Where the validation maps are, if there are any."""
    marks_nodata: bool = False
    """True for roadseg's own maps, which are nodata wherever their images are."""
    sized: bool = True
    """False for a CSV, which does not hold its images' exact sizes."""
    origins: tuple[Origin, ...] = ()
    boxes: Mapping[str, Box] = field(default_factory=dict)
    suffixes: Mapping[str, str] = field(default_factory=dict)
    submission_size: tuple[int, int] | None = None
    runs: Mapping[str, Sequence[np.ndarray]] = field(default_factory=dict)
    """Of a CSV of overlapping labels: each image's run edges, by class."""

    def open(self, name: str, grid: Grid | None = None) -> AbstractContextManager[Reader]:
        """An image's probabilities x 255. The image's grid matters only if these are not `sized`."""
        return self.opener(name, grid)

    def of_item(self, item: Item) -> np.ndarray:
        """If these are validation predictions: an item's whole map, or its box as shares of its size."""
        if self.boxes:
            return self.boxes[item.name].shares
        with self.open(item.name) as reader:
            if (reader.grid.height, reader.grid.width) != (item.height, item.width):
                raise InputError(
                    f"The validation map of {item.name} has another size than the dataset's image. "
                    "Give the dataset that the predictions were made with."
                )
            return reader.read(0, 0, item.height, item.width)[0]


@contextmanager
def open_maps(uri: storage.Uri) -> Iterator[Predictions]:
    """Open a predictions artifact, which may be one shard of a region."""
    manifest = PredictionsManifest.read(uri)
    if not all(map(stays_inside, manifest.maps)):
        raise InputError(f"{uri} names a map outside itself. Copy it again, or predict again.")
    validation = storage.join(uri, VALIDATION)
    with storage.local_copy(storage.join(uri, MAPS)) if manifest.maps else nullcontext(Path()) as folder:
        files = {without_suffix(file): folder / file for file in manifest.maps}
        yield Predictions(
            str(uri),
            tuple(files or manifest.boxes),
            lambda name, _: open_map(files[name]),
            manifest.labels,
            manifest.thresholds,
            credits=manifest.credits,
            weights=manifest.weights,
            part=manifest.part,
            marks_nodata=True,
            origins=manifest.origins,
            boxes=manifest.boxes,
            suffixes=manifest.suffixes,
            submission_size=manifest.submission_size,
            validation=validation if kind_of(validation) == PredictionsManifest.KIND else None,
        )
