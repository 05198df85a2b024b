"""What is made of maps of overlapping labels: mean Dice, a run-length CSV and masks."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from roadseg import storage
from roadseg.artifacts.maps import check_whole_size, write_map
from roadseg.artifacts.masks import SUFFIXES, export_masks
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.publishing import new_file
from roadseg.artifacts.run import SUBMISSION
from roadseg.artifacts.schema import LabelSchema
from roadseg.data.files.listing import find_images, listed_names
from roadseg.data.labels.reading import Labels
from roadseg.errors import InputError
from roadseg.geo.opening import readable_grids
from roadseg.overlapping import deciding, evaluation
from roadseg.overlapping.rule import default_thresholds
from roadseg.overlapping.submission import encode, read_sample, write_runs
from roadseg.paths import portable, suffix_of
from roadseg.ratios import Evaluation
from roadseg.roads.submissions.reading import with_sizes
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.tasks.exporter import Exporter
from roadseg.threads import each


class OverlapExporter(Exporter):
    run_files = (SUBMISSION,)

    given_thresholds = staticmethod(deciding.given_thresholds)

    def postprocessed(self, predictions: Predictions, settings: ExportSettings) -> Predictions:
        given = self.given_thresholds(predictions.labels, settings)
        return replace(
            predictions, thresholds=default_thresholds(predictions.labels) | predictions.thresholds | given
        )

    def evaluate(
        self,
        predictions: Predictions,
        labels: Labels,
        source: str,
        settings: ExportSettings,
        graph: GraphSettings | None,
        subset: bool,
    ) -> Evaluation:
        return evaluation.score(predictions, labels, source, settings, subset)

    def export(
        self,
        raw: Predictions,
        out: storage.Uri,
        format: str,
        settings: ExportSettings,
        graph: GraphSettings,
        images: storage.Uri | None,
        size: tuple[int, int] | None,
    ) -> None:
        if size and raw.sized:  # Maps know their images' sizes, so this can only be the submission's.
            settings, size = settings.model_copy(update={"size": size[::-1]}), None
        predictions = self.postprocessed(with_sizes(raw, images, size), settings)
        if format in ("csv", "rle"):
            with new_file(out) as path:
                _write_submission(predictions, path, settings)
        elif format == "masks" and suffix_of(out) in SUFFIXES[format]:
            raise InputError(f"{out} names one file, but each class gets a PNG. Give a folder.")
        elif format in SUFFIXES:
            decisions = deciding.Decisions(predictions, settings)
            export_masks(predictions, out, format, partial(_write_masks, predictions, decisions, format))
        else:
            raise InputError(f"Overlapping labels have no format {format}. Give csv, masks or geotiff.")

    def write_run_files(self, predictions: Predictions, folder: Path, settings: ExportSettings) -> None:
        _write_submission(predictions, folder / SUBMISSION, settings)

    def check_run_files(self, labels: LabelSchema, settings: ExportSettings, test_images: str) -> None:
        if sample := settings.sample_submission:
            read_sample(sample, listed_names(test_images, sample), labels)
        if listed := settings.empty_ids:
            deciding.read_empty_ids(listed, listed_names(test_images, listed), labels)
        if test_images:
            with find_images(test_images, problems=[]) as files:
                for uri, grid in readable_grids([file.uri for file in files]):
                    check_whole_size(uri, grid)


def _write_submission(predictions: Predictions, path: Path, settings: ExportSettings) -> None:
    decisions, names = deciding.Decisions(predictions, settings), predictions.names
    runs = dict(zip(names, each(lambda name: list(map(encode, decisions.masks(name))), names), strict=True))
    write_runs(path, runs, predictions.labels, predictions.suffixes, settings.sample_submission)


def _write_masks(
    predictions: Predictions, decisions: deciding.Decisions, format: str, name: str, folder: Path, stem: str
) -> Path:
    """A TIFF with a band for each class, or a PNG for each."""
    masks, grid = decisions.placed_masks(name)
    stems = [f"{stem}_{portable(label.replace('/', '(2F)'))}" for label in predictions.labels.names]
    files = {stem: np.dstack(masks)} if format == "geotiff" else dict(zip(stems, masks, strict=True))
    for own, layers in files.items():
        with write_map(folder, own, grid, predictions.credits, SUFFIXES[format][0]) as writer:
            writer.write(0, 0, layers * np.uint8(255))
    return folder / writer.file
