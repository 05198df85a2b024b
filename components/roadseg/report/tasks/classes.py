"""The report of exclusive classes: IoU by class and category, and the confusion matrix."""

from typing import ClassVar

import numpy as np

from roadseg.arrays import Bytes
from roadseg.artifacts.dataset import Sample, class_numbers
from roadseg.artifacts.maps import read_whole
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.schema import Thresholds
from roadseg.classes.decided import Recoded
from roadseg.classes.metrics import NO_CLASS, ClassConfusion
from roadseg.data.labels.painting import painted
from roadseg.geo.grid import Grid
from roadseg.geo.resampling import resampled
from roadseg.models.predictor import resize
from roadseg.report.pictures import reduction
from roadseg.report.tasks.terms import Table, Terms, faded


class ClassTerms(Terms):
    title = "Class map report"
    score_titles: ClassVar = {
        "mean_iou": "Mean IoU",
        "mean_category_iou": "Mean category IoU",
        "mean_iiou": "Mean iIoU",
        "pixel_accuracy": "Pixel accuracy",
    }
    baseline_title = "The commonest class everywhere"
    case_title = "pixel accuracy"

    def scorer(self) -> ClassConfusion:
        return ClassConfusion(self.labels)

    def decided(self, predictions: Predictions, name: str, is_test: bool) -> tuple[Bytes, Grid]:
        with predictions.open(name) as reader:
            grid, factor = reader.grid, reduction(reader.grid)
            whole = Recoded(reader, np.arange(len(self.labels.classes), dtype=np.uint8))
            # A test image may be a scene of any size, and is only shown.
            numbers, valid = read_whole(
                resampled(whole, grid.scaled(factor, factor), False) if is_test and factor < 1 else whole
            )
        return numbers if valid is None else np.where(valid, numbers, np.uint8(NO_CLASS)), grid

    def baseline(self, scorer: ClassConfusion) -> float:
        areas = scorer.pixels.sum(axis=1)
        return float(areas.max() / max(areas.sum(), 1) / max(np.count_nonzero(areas), 1))

    def paint(self, decided: Bytes, size: tuple[int, int]) -> Bytes:
        return faded(painted(resize(decided[..., None], *size, interpolate=False)[..., 0], None, self.labels))

    def paint_labels(self, sample: Sample, size: tuple[int, int]) -> Bytes:
        counted = True if sample.valid is None else sample.valid
        return self.paint(np.where(counted, class_numbers(sample.mask), np.uint8(NO_CLASS)), size)

    def tables(self, scorer: ClassConfusion, thresholds: Thresholds) -> list[Table]:
        scores, names = scorer.scores(), self.labels.names
        areas = scorer.pixels.sum(axis=1)
        tables = []
        for level in ("class", "category"):
            measures = {
                title: scores[key]
                for title in ("IoU", "iIoU")
                if (key := f"{level}_{title.lower()}") in scores
            }
            if measures:
                rows = [[name, *(own[name] for own in measures.values())] for name in measures["IoU"]]
                text = "Pooled over the validation images, without ignored pixels."
                tables.append(Table(f"IoU by {level}", text, [level.title(), *measures], rows))
        shares = (scorer.pixels[:, :-1] / np.maximum(areas, 1)[:, None]).tolist()
        rows = [
            [name, *own, f"{area / max(areas.sum(), 1):.1%}"]
            for name, own, area in zip(names, shares, areas, strict=True)
        ]
        text = "Each row is a labelled class, and shows the share of its pixels that was given to each class."
        return [
            *tables,
            Table("Confusion matrix", text, ["Labelled as", *names, "Of all pixels"], rows, shaded=True),
        ]
