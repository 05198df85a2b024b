"""What is made of boxes: their mean IoU, and a CSV like that of the labels."""

from pathlib import Path

import numpy as np

from roadseg import storage
from roadseg.artifacts.maps import read_whole
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.publishing import new_file
from roadseg.artifacts.run import SUBMISSION
from roadseg.artifacts.schema import LabelSchema
from roadseg.boxes.metrics import BoxOverlap
from roadseg.boxes.submission import read_sample, write_boxes
from roadseg.data.files.listing import listed_names
from roadseg.data.labels.matching import pair_with_labels
from roadseg.data.labels.reading import Labels
from roadseg.data.labels.tables import BoxLabels
from roadseg.errors import InputError
from roadseg.ratios import Evaluation, as_ratio
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.tasks.exporter import Exporter


class BoxExporter(Exporter):
    run_files = (SUBMISSION,)

    def evaluate(
        self,
        predictions: Predictions,
        labels: Labels,
        source: str,
        settings: ExportSettings,
        graph: GraphSettings | None,
        subset: bool,
    ) -> Evaluation:
        if not predictions.sized and not isinstance(labels, BoxLabels):
            raise InputError(
                f"{source} holds shrunk images, which a CSV's pixels do not fit. Give the labels' CSV."
            )
        pairs, overlap = pair_with_labels(predictions, labels, source, subset), BoxOverlap(predictions.labels)
        ratios = {}
        for name, key in pairs.items():
            box = predictions.boxes[name]
            if not isinstance(labels, BoxLabels):
                with labels.open(key) as mask:
                    iou = overlap.add(box.shares, read_whole(mask)[0])
            elif predictions.sized:
                iou = overlap.add_box(box.shares, labels.table.box_in(key, box.width, box.height).shares)
            else:  # IoU is the same in pixels.
                iou = overlap.add_box(np.array(box[:4]), np.array(labels.table.boxes[key][:4]))
            ratios[key] = as_ratio(iou)
        return Evaluation(overlap.scores() | {"images": len(pairs)}, {"box_iou": ratios})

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
        if format != "csv" or images or size:
            raise InputError("Boxes are exported only as a CSV. Leave out --format, --images and --size.")
        with new_file(out) as path:
            write_boxes(path, raw, settings.sample_submission)

    def write_run_files(self, predictions: Predictions, folder: Path, settings: ExportSettings) -> None:
        write_boxes(folder / SUBMISSION, predictions, settings.sample_submission)

    def check_run_files(self, labels: LabelSchema, settings: ExportSettings, test_images: str) -> None:
        if sample := settings.sample_submission:
            read_sample(sample, listed_names(test_images, sample))
