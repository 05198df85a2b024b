"""The predictions artifact, and what else can stand in for one.

manifest.json           PredictionsManifest
maps/NAME.png|.tif      road probability x 255 for each image (see `maps`)
validation/             a predictions artifact of the dataset's items that the model never trained on
disagreement/           of an ensemble: a map for each image of twice the members' standard deviation
review.csv              of an ensemble: the places most worth labelling next (see `review`)
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from roadseg import storage
from roadseg.arrays import Bytes
from roadseg.artifacts.dataset import Item
from roadseg.artifacts.manifest import Manifest, kind_of
from roadseg.artifacts.maps import open_map
from roadseg.artifacts.review import REVIEW
from roadseg.artifacts.run import PREDICTIONS, RunManifest
from roadseg.errors import InputError
from roadseg.metrics import PATCH_THRESHOLD, PIXEL_THRESHOLD
from roadseg.rasters.classes import has_several_colours
from roadseg.rasters.grid import Grid, Reader
from roadseg.rasters.listing import find_images
from roadseg.rasters.masks import open_mask
from roadseg.rasters.naming import stays_inside, without_suffix
from roadseg.settings.section import Share
from roadseg.submissions.patches import patch_grids, patch_mask
from roadseg.submissions.run_length import run_mask, table_edges
from roadseg.submissions.table import is_submission, read_table

MAPS = "maps"
DISAGREEMENT = "disagreement"
VALIDATION = "validation"


class PredictionsManifest(Manifest):
    KIND = "predictions"
    VERSION = 1
    OPTIONAL = (REVIEW, f"{DISAGREEMENT}/*", f"{VALIDATION}/*")

    maps: tuple[str, ...]
    """The files in maps/, in order. An image's name is its file's, less the suffix."""
    patch_threshold: Share | None = None
    pixel_threshold: Share | None = None
    """Both are None unless they were tuned or given."""
    credits: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()
    """Of an ensemble: each member's share, in the order given."""
    part: tuple[int, int] | None = None
    """Index and count, if this is one shard. Its maps are then strips, which stack in the shards' order."""


class MasksManifest(Manifest):
    """Of a folder of exported masks, which lie beside it and are read like any other tool's."""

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
    patch_threshold: float = PATCH_THRESHOLD
    pixel_threshold: float = PIXEL_THRESHOLD
    tuned: bool = False
    """False if the thresholds are only the defaults."""
    credits: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()
    part: tuple[int, int] | None = None
    validation: str | None = None
    """Where the validation maps are, if there are any."""
    sized: bool = True
    """False for a CSV, which does not hold its images' exact sizes."""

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
def open_predictions(uri: storage.Uri, part: bool = False) -> Iterator[Predictions]:
    """A predictions artifact, a RUN, a submission CSV, or any tool's grey images. `part` allows a shard."""
    if is_submission(uri):
        yield _from_submission(uri)
        return
    kind = kind_of(uri)
    if kind == RunManifest.KIND:
        run = RunManifest.read(uri)
        with open_predictions(storage.join(uri, PREDICTIONS)) as predictions:
            yield replace(
                predictions, patch_threshold=run.patch_threshold, pixel_threshold=run.pixel_threshold
            )
    elif kind == PredictionsManifest.KIND:
        manifest = PredictionsManifest.read(uri)
        if manifest.part and not part:
            raise InputError(f"{uri} is only one shard of a prediction. Join them all with `roadseg join`.")
        with storage.local_copy(storage.join(uri, MAPS)) if manifest.maps else nullcontext(Path()) as folder:
            yield _from_artifact(uri, manifest, folder)
    elif kind in (None, MasksManifest.KIND):
        with find_images(uri) as files:
            uris = dict(files)
            yield Predictions(str(uri), tuple(uris), lambda name, _: _open_other_tools_map(uris[name]))
    else:
        raise InputError(f"{uri} is a {kind} artifact, not predictions. Make some with `roadseg predict`.")


@contextmanager
def _open_other_tools_map(uri: str) -> Iterator[Reader]:
    with open_mask(uri) as mask:
        if has_several_colours(mask):
            raise InputError(
                f"{uri} has several colours, as a heat map or a photograph does. Save the probabilities "
                "in grey (in matplotlib: cmap='gray', vmin=0, vmax=1)."
            )
        yield mask


def _from_artifact(uri: storage.Uri, manifest: PredictionsManifest, folder: Path) -> Predictions:
    if not all(map(stays_inside, manifest.maps)):
        raise InputError(f"{uri} names a map outside itself. Copy it again, or predict again.")
    files = {without_suffix(file): folder / file for file in manifest.maps}
    validation = storage.join(uri, VALIDATION)
    return Predictions(
        str(uri),
        tuple(files),
        lambda name, _: open_map(files[name]),
        PATCH_THRESHOLD if manifest.patch_threshold is None else manifest.patch_threshold,
        PIXEL_THRESHOLD if manifest.pixel_threshold is None else manifest.pixel_threshold,
        tuned=manifest.patch_threshold is not None,
        credits=manifest.credits,
        weights=manifest.weights,
        part=manifest.part,
        validation=validation if kind_of(validation) == PredictionsManifest.KIND else None,
    )


def _from_submission(uri: storage.Uri) -> Predictions:
    table = read_table(uri)
    if not table.ids:
        raise InputError(f"{uri} has a header but no rows. Predict some images first.")
    if table.kind == "patch":
        labels = patch_grids(table)
        return Predictions(
            table.source,
            tuple(labels),
            lambda name, grid: nullcontext(patch_mask(table.source, name, labels[name], grid)),
            sized=False,
        )
    edges = table_edges(table)
    return Predictions(
        table.source,
        tuple(edges),
        lambda name, grid: nullcontext(run_mask(table.source, name, edges[name], grid)),
        sized=False,
    )
