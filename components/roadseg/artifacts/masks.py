"""The masks artifact: a folder of exported masks, which are read like any other tool's.

manifest.json       MasksManifest
NAME.png|.tif       an image's mask
"""

from collections.abc import Callable
from pathlib import Path, PurePosixPath

from roadseg import storage
from roadseg.artifacts.destination import check_apart
from roadseg.artifacts.manifest import Manifest, kind_of
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.publishing import new_artifact, new_file
from roadseg.artifacts.schema import LabelSchema
from roadseg.errors import InputError
from roadseg.paths import suffix_of
from roadseg.threads import each

SUFFIXES = {"masks": (".png",), "geotiff": (".tif", ".tiff")}
"""By export format."""

MaskWriter = Callable[[str, Path, str], Path]
"""From an image's name, a folder and a stem to the file that it writes."""


class MasksManifest(Manifest):
    KIND = "masks"
    VERSION = 2
    OPTIONAL = ("*",)

    labels: LabelSchema
    threshold: float | None
    """Of roads."""
    credits: tuple[str, ...]


def export_masks(predictions: Predictions, out: storage.Uri, format: str, write: MaskWriter) -> None:
    """Masks go into a folder, or into one file if `out` ends as an image's name does."""
    if kind_of(predictions.source) is None:  # An artifact lists its own maps.
        check_apart(out, predictions.source)
    if suffix_of(out) not in SUFFIXES[format]:
        with new_artifact(out, MasksManifest.KIND) as folder:
            write_masks(predictions, folder, write)
    elif len(predictions.names) == 1:
        with new_file(out) as path:
            write(predictions.names[0], path.parent, PurePosixPath(out).stem).replace(path)
    else:
        raise InputError(f"{out} names one file, but there are {len(predictions.names)} maps. Give a folder.")


def write_masks(predictions: Predictions, folder: Path, write: MaskWriter) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    list(each(lambda name: write(name, folder, name), predictions.names))
    threshold = predictions.thresholds.get("pixel")
    MasksManifest(labels=predictions.labels, threshold=threshold, credits=predictions.credits).write(folder)
