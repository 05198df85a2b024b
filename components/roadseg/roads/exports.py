"""Write road maps as a submission CSV, as masks, or as a road graph."""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import cast

import numpy as np

from roadseg import storage
from roadseg.artifacts.destination import check_apart
from roadseg.artifacts.manifest import kind_of
from roadseg.artifacts.maps import blocks, write_map
from roadseg.artifacts.predictions import MasksManifest, Predictions
from roadseg.artifacts.publishing import new_artifact, new_file
from roadseg.errors import InputError
from roadseg.paths import suffix_of
from roadseg.roads.cleaning import postprocessed
from roadseg.roads.metrics import road_pixels
from roadseg.roads.submissions.ids import submission_ids, whole_name_warning
from roadseg.roads.submissions.patches import patch_rows
from roadseg.roads.submissions.reading import with_sizes
from roadseg.roads.submissions.run_length import find_edges, format_runs
from roadseg.roads.submissions.table import write_table
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.threads import each

_SUFFIXES = {"masks": (".png",), "geotiff": (".tif", ".tiff")}
_FORMATS_BY_SUFFIX = {
    ".csv": ("csv", "rle"),
    ".geojson": ("geojson",),
    ".gpkg": ("gpkg", "geojson"),
    ".graphml": ("graphml",),
    **{suffix: (format,) for format, suffixes in _SUFFIXES.items() for suffix in suffixes},
}

log = logging.getLogger(__name__)


def export(
    raw: Predictions,
    out: storage.Uri,
    format: str,
    settings: ExportSettings,
    graph: GraphSettings,
    images: storage.Uri | None,
    size: tuple[int, int] | None,
) -> None:
    """Masks go into a folder, or into one file if `out` ends as an image's name does."""
    if format not in (fitting := _FORMATS_BY_SUFFIX.get(suffix_of(out), (format,))):
        raise InputError(
            f"{out} is the wrong name for the format {format}. Give --format {fitting[0]}, or another name."
        )
    predictions = postprocessed(with_sizes(raw, images, size), settings)
    if format in _SUFFIXES:
        check_apart(out, images)
        if kind_of(predictions.source) is None:  # An artifact lists its own maps.
            check_apart(out, predictions.source)
        _export_masks(predictions, out, _SUFFIXES[format])
        return
    with new_file(out) as path:
        if format == "csv":
            if warning := whole_name_warning(predictions.names):
                log.warning("%s", warning)
            write_submission(predictions, path, settings)
        elif format == "rle":
            rows = each(lambda name: _run_row(predictions, name), predictions.names)
            write_table(path, "run-length", rows, settings.sample_submission)
        else:
            from roadseg.roads.graph.export import Format, export_graph

            # A .gpkg that holds GeoJSON would open nowhere.
            kind = cast(Format, "gpkg" if suffix_of(out) == ".gpkg" else format)
            threshold = predictions.thresholds["pixel"]
            export_graph(predictions, path, kind, threshold, graph)


def write_submission(predictions: Predictions, path: Path, settings: ExportSettings) -> None:
    write_table(path, "patch", _patch_rows(predictions), settings.sample_submission)


def _patch_rows(predictions: Predictions) -> Iterator[tuple[str, str]]:
    def rows(image_id: str, name: str) -> Iterator[tuple[str, str]]:
        with predictions.open(name) as reader:
            yield from patch_rows(image_id, reader, predictions.thresholds["patch"])

    return chain.from_iterable(rows(*pair) for pair in submission_ids(predictions.names).items())


def _run_row(predictions: Predictions, name: str) -> tuple[str, str]:
    with predictions.open(name) as reader:
        return name, format_runs(find_edges(reader, predictions.thresholds["pixel"]))


def _export_masks(predictions: Predictions, out: storage.Uri, suffixes: tuple[str, ...]) -> None:
    if suffix_of(out) not in suffixes:
        with new_artifact(out, MasksManifest.KIND) as folder:
            names, threshold = predictions.names, predictions.thresholds["pixel"]
            list(each(lambda name: _write_mask(predictions, name, folder, name, suffixes[0]), names))
            MasksManifest(threshold=threshold, credits=predictions.credits).write(folder)
    elif len(predictions.names) == 1:
        with new_file(out) as path:
            stem = PurePosixPath(out).stem
            _write_mask(predictions, predictions.names[0], path.parent, stem, suffixes[0]).replace(path)
    else:
        raise InputError(f"{out} names one file, but there are {len(predictions.names)} maps. Give a folder.")


def _write_mask(predictions: Predictions, name: str, folder: Path, stem: str, suffix: str) -> Path:
    with (
        predictions.open(name) as reader,
        write_map(folder, stem, reader.grid, predictions.credits, suffix) as writer,
    ):
        if suffix == ".tif" and reader.grid.crs is None:
            log.warning("%s has no georeference, so its TIFF has none either", name)
        for top, left, height, width in blocks(reader.grid):
            values, valid = reader.read(top, left, height, width)
            writer.write(
                top, left, road_pixels(values, predictions.thresholds["pixel"]) * np.uint8(255), valid
            )
    return folder / writer.file
