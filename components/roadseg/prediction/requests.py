"""What a model is to predict: which scenes, which rows of them, and at what scale."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from roadseg import storage
from roadseg.artifacts.dataset import DatasetManifest, Item, read_sample
from roadseg.artifacts.model import ModelManifest
from roadseg.data.files.listing import ImageFile
from roadseg.geo.grid import ArrayReader, Grid, Reader
from roadseg.geo.imagery import Imagery
from roadseg.geo.scene import open_scene
from roadseg.prediction.resolution import scale_between, scale_for

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MapRequest:
    name: str
    open: Callable[[], AbstractContextManager[Reader]]
    scale: Callable[[Grid], tuple[float, float]]
    """How many scene pixels make one model pixel, vertically and horizontally."""
    share: tuple[float, float] = (0, 1)
    """From where to where to predict, as shares of the scene's height."""


def image_requests(
    files: Sequence[ImageFile], imagery: Imagery, part: tuple[int, int] | None, image_m: float | None = None
) -> list[MapRequest]:
    """For parts, the images are laid end to end and cut evenly, so no part opens another's images."""
    index, count = part or (0, 1)
    requests = []
    for position, (name, uri) in enumerate(files):
        cuts = (cut * len(files) - position * count for cut in (index, index + 1))
        start, stop = (min(max(cut, 0), count) / count for cut in cuts)
        if start < stop:
            scale = partial(scale_for, uri, imagery.resolution_m, image_m)
            requests.append(MapRequest(name, partial(open_scene, uri, imagery), scale, (start, stop)))
    return requests


@contextmanager
def validation_requests(dataset: storage.Uri, model: ModelManifest) -> Iterator[list[MapRequest]]:
    """Requests for the dataset's main items whose group the model never trained on."""
    manifest, trained_on, inherited = (
        DatasetManifest.read(dataset),
        set(model.trained_on),
        set(model.inherited),
    )
    seen = {item.group for item in manifest.items if item.digest in trained_on or item.digest in inherited}
    items = [item for item in manifest.items if item.role == "main" and item.group not in seen]
    # Training images that this dataset lacks may be its own ground, cropped, scaled or saved anew.
    if items and (unknown := trained_on.difference(item.digest for item in manifest.items)):
        log.warning(
            "This model cannot be validated: it trained on %d images that this dataset lacks, which may "
            "show the same ground. Add its dataset with --additional, or give ensemble.weights",
            len(unknown),
        )
        items = []
    if items and manifest.imagery.bands != model.imagery.bands:
        log.warning("This model cannot be validated: it takes other bands than the dataset has")
        items = []
    own, wanted = manifest.imagery.resolution_m, model.imagery.resolution_m
    if own and not wanted and any(item.corners for item in items):
        log.warning("This model cannot be validated on georeferenced data without --model-resolution")
        items = []
    scale = scale_between(wanted, own) if own and wanted else 1
    with storage.local_copy(dataset) if items else nullcontext(Path()) as folder:
        yield [
            MapRequest(item.name, partial(_open_item, folder, item), lambda _: (scale, scale))
            for item in items
        ]


def _open_item(folder: Path, item: Item) -> AbstractContextManager[Reader]:
    # An item's validity also marks ignored labels. Scores take it from the dataset, so maps need none.
    return nullcontext(ArrayReader(read_sample(folder, item).image))
