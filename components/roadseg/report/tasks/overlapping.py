"""The report of overlapping labels: Dice by class, and the clean-up that was chosen."""

from typing import ClassVar

import cv2
import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.dataset import Sample
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.schema import Thresholds
from roadseg.data.labels.painting import painted
from roadseg.geo.grid import Grid
from roadseg.models.predictor import resize
from roadseg.overlapping.deciding import Decisions
from roadseg.overlapping.metrics import MeanDice, truth_masks
from roadseg.overlapping.rule import is_on
from roadseg.report.tasks.terms import Table, Terms, faded

_STEPS = {
    "hull": "Each piece becomes its convex hull",
    "rectangle": "Each piece becomes its rectangle",
    "clear_black": "Black pixels are cleared",
    "never_empty": "Thresholds are lowered for an image with no class",
}


class OverlapTerms(Terms):
    title = "Overlapping labels report"
    score_titles: ClassVar = {"mean_dice": "Mean Dice"}
    baseline_title = "All empty"
    case_title = "mean Dice"

    def scorer(self) -> MeanDice:
        return MeanDice(self.labels)

    def decided(self, predictions: Predictions, name: str, is_test: bool) -> tuple[list[Flags], Grid]:
        with predictions.open(name) as reader:
            return Decisions(predictions, self.export, listed=is_test).masks(name), reader.grid

    def baseline(self, scorer: MeanDice) -> float:
        return float(scorer.scores()["all_empty_dice"])

    def paint(self, decided: list[Flags], size: tuple[int, int]) -> Bytes:
        """Lightly filled and outlined, so that each label can be followed under the others."""
        layers = np.dstack(
            [resize(mask.view(np.uint8)[..., None] * np.uint8(255), *size, False) for mask in decided]
        )
        inner = np.dstack(
            [cv2.erode(layer, np.ones((5, 5), np.uint8)) for layer in np.moveaxis(layers, 2, 0)]
        )
        outlines = painted(layers - inner, None, self.labels)
        return np.where(outlines[..., 3:] > 0, outlines, faded(painted(layers, None, self.labels), 0.3))

    def paint_labels(self, sample: Sample, size: tuple[int, int]) -> Bytes:
        return self.paint(truth_masks(sample.mask, size), size)

    def tables(self, scorer: MeanDice, thresholds: Thresholds) -> list[Table]:
        given = self.export.min_component_px
        rows = [
            [
                name,
                dice,
                f"{thresholds[f'threshold/{name}']:g}",
                f"{given:,} px" if given else f"{thresholds[f'min_piece/{name}']:.2%} of the image",
            ]
            for name, dice in scorer.scores()["class_dice"].items()
        ]
        steps = [[text, "yes" if is_on(thresholds, step) else "no"] for step, text in _STEPS.items()]
        presence = f"under {thresholds['presence']:g}" if thresholds["presence"] else "no"
        return [
            Table(
                "Dice by class",
                "The mean over images. An image that lacks a class scores 1 if none is predicted.",
                ["Class", "Dice", "Threshold", "Smallest piece"],
                rows,
            ),
            Table(
                "Clean-up",
                "Unless a setting gives it, a step is on only if it raised Dice on the validation images.",
                ["Step", "On"],
                [*steps, ["A class that the image-level classifier doubts is blanked", presence]],
            ),
        ]
