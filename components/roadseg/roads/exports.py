"""Write road maps as a submission CSV, as masks, or as a road graph."""

import logging
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import cast

import numpy as np

from roadseg import storage
from roadseg.artifacts.maps import blocks, write_map
from roadseg.artifacts.masks import SUFFIXES, export_masks
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.publishing import new_file
from roadseg.data.tables.ids import submission_ids, whole_name_warning
from roadseg.data.tables.run_length import find_edges, format_runs
from roadseg.data.tables.submission import write_table
from roadseg.paths import suffix_of
from roadseg.roads.cleaning import postprocessed
from roadseg.roads.metrics import road_pixels
from roadseg.roads.submissions.patches import patch_rows
from roadseg.roads.submissions.reading import with_sizes
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.threads import each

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
    predictions = postprocessed(with_sizes(raw, images, size), settings)
    if format in SUFFIXES:
        export_masks(predictions, out, format, partial(_write_mask, predictions, SUFFIXES[format][0]))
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
        return name, format_runs(
            find_edges(reader, partial(road_pixels, threshold=predictions.thresholds["pixel"]))
        )


def _write_mask(predictions: Predictions, suffix: str, name: str, folder: Path, stem: str) -> Path:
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
