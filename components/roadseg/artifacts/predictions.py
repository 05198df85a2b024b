"""The predictions artifact, and the view of it that every reader takes.

manifest.json           PredictionsManifest
maps/NAME.png|.tif      probabilities x 255 for each image (see `maps`)
validation/             a predictions artifact of the dataset's items that the model never trained on
disagreement/           of an ensemble: a map for each image of twice the members' standard deviation
review.csv              of an ensemble: the places most worth labelling next (see `review`)
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from roadseg import storage
from roadseg.arrays import Bytes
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


class PredictionsManifest(Manifest):
    KIND = "predictions"
    VERSION = 2
    OPTIONAL = (REVIEW, f"{DISAGREEMENT}/*", f"{VALIDATION}/*")

    maps: tuple[str, ...]
    """The files in maps/, in order. An image's name is its file's, less the suffix."""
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


class MasksManifest(Manifest):
    """The manifest of a folder of exported masks. They are read like any other tool's masks."""

    KIND = "masks"
    VERSION = 1
    OPTIONAL = ("*",)

    threshold: float
    credits: tuple[str, ...]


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

    def open(self, name: str, grid: Grid | None = None) -> AbstractContextManager[Reader]:
        """An image's probabilities x 255. The image's grid matters only if these are not `sized`."""
        return self.opener(name, grid)

    def item_map(self, item: Item) -> Bytes:
        """The whole map of a dataset's item, if these are validation maps."""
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
            tuple(files),
            lambda name, _: open_map(files[name]),
            manifest.labels,
            manifest.thresholds,
            credits=manifest.credits,
            weights=manifest.weights,
            part=manifest.part,
            marks_nodata=True,
            origins=manifest.origins,
            validation=validation if kind_of(validation) == PredictionsManifest.KIND else None,
        )
