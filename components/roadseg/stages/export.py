"""Write predictions in one of their task's formats."""

from roadseg import storage
from roadseg.artifacts.destination import check_apart, check_inputs_survive
from roadseg.artifacts.masks import SUFFIXES
from roadseg.artifacts.schema import ROADS, LabelSchema
from roadseg.errors import InputError
from roadseg.paths import suffix_of
from roadseg.prediction.sources import open_predictions, with_table
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.tasks.exporters import exporter_for

_FORMATS_BY_SUFFIX = {
    ".csv": ("csv", "rle"),
    ".geojson": ("geojson",),
    ".gpkg": ("gpkg", "geojson"),
    ".graphml": ("graphml",),
    **{suffix: (format,) for format, suffixes in SUFFIXES.items() for suffix in suffixes},
}


def export(
    predictions: storage.Uri,
    out: storage.Uri,
    format: str,
    settings: ExportSettings,
    graph: GraphSettings,
    *,
    images: storage.Uri | None = None,
    size: tuple[int, int] | None = None,
    known: LabelSchema = ROADS,
) -> None:
    """If the predictions are a CSV, `images` or `size` (height and width) tells how large its images are.

    `known` says what another tool's masks hold.
    """
    if format not in (fitting := _FORMATS_BY_SUFFIX.get(suffix_of(out), (format,))):
        raise InputError(
            f"{out} is the wrong name for the format {format}. Give --format {fitting[0]}, or another name."
        )
    check_inputs_survive(out, predictions, images, *settings.files)
    if format in SUFFIXES:
        check_apart(out, images)
    with open_predictions(predictions, known=known) as raw:
        exporter_for(raw.labels).export(with_table(raw, known), out, format, settings, graph, images, size)
