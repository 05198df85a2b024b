"""The decision rule that turns an image's map into a mask for each class.

Its numbers are thresholds, named `threshold/CLASS`, `min_piece/CLASS` (a share of the image), `presence`,
and `hull`, `rectangle`, `clear_black` and `never_empty`, which are on above one half.
"""

from collections.abc import Collection
from dataclasses import dataclass

import cv2
import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.schema import LabelSchema, Thresholds
from roadseg.overlapping.bands import Evidence
from roadseg.roads.metrics import road_pixels

DEFAULT_THRESHOLD = 0.5
STEPS = ("hull", "rectangle", "clear_black", "presence", "never_empty")
# Each of these tries lowers the threshold, and the smallest piece by 800 pixels of 525 x 350.
_TRIES, _THRESHOLD_STEP, _PIECE_STEP = 6, 0.05, 800 / (525 * 350)


def default_thresholds(labels: LabelSchema) -> Thresholds:
    by_class = {"threshold": DEFAULT_THRESHOLD, "min_piece": 0.0}
    named = {f"{key}/{name}": value for name in labels.names for key, value in by_class.items()}
    return named | dict.fromkeys(STEPS, 0.0)


def is_on(thresholds: Thresholds, step: str) -> bool:
    return thresholds[step] > 0.5


def pieces_of(mask: Flags) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's 8-connected piece, and OpenCV's statistics of each. Piece 0 is the background."""
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=8)
    return pieces, stats


@dataclass(frozen=True)
class Rule:
    labels: LabelSchema
    thresholds: Thresholds
    min_piece_px: int = 0
    """Above 0, it takes the place of the shares."""

    def masks(self, evidence: Evidence, known_empty: Collection[str] = ()) -> list[Flags]:
        """`known_empty` names classes that the image lacks."""
        for lowered in range(_TRIES + 1 if self._is_on("never_empty") else 1):
            masks = [
                np.zeros(own.shape, bool)
                if name in known_empty
                else self._mask(own, name, evidence.black, lowered)
                for name, own in zip(self.labels.names, evidence.probabilities, strict=True)
            ]
            if found := [index for index, mask in enumerate(masks) if mask.any()]:
                break
        doubted = [index for index in found if evidence.presence[index] < self.thresholds["presence"]]
        if len(doubted) == len(found):  # The classifier never takes an image's last class.
            doubted = sorted(doubted, key=evidence.presence.__getitem__)[:-1]
        return [np.zeros_like(mask) if index in doubted else mask for index, mask in enumerate(masks)]

    def _mask(self, probabilities: Bytes, name: str, black: Flags | None, lowered: int) -> Flags:
        mask = road_pixels(
            probabilities, max(self.thresholds[f"threshold/{name}"] - lowered * _THRESHOLD_STEP, 0)
        )
        least = self.min_piece_px or self.thresholds[f"min_piece/{name}"] * mask.size
        least -= lowered * _PIECE_STEP * mask.size
        if least > 1 and mask.any():
            pieces, stats = pieces_of(mask)
            mask = mask & (stats[:, cv2.CC_STAT_AREA] >= least)[pieces]
        if self._is_on("hull") or self._is_on("rectangle"):
            mask = _filled_out(mask, as_hulls=self._is_on("hull"))
        return mask & ~black if black is not None and self._is_on("clear_black") else mask

    def _is_on(self, step: str) -> bool:
        return is_on(self.thresholds, step)


def _filled_out(mask: Flags, as_hulls: bool) -> Flags:
    filled = mask.astype(np.uint8)
    for outline in cv2.findContours(filled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if as_hulls:
            cv2.fillConvexPoly(filled, cv2.convexHull(outline), (1,))
        else:
            left, top, width, height = cv2.boundingRect(outline)
            filled[top : top + height, left : left + width] = 1
    return filled.view(bool)
