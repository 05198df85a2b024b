"""Overlapping labels: a pixel may have any number of classes, and each image is scored as a whole."""

from typing import TYPE_CHECKING, Any

import numpy as np

from roadseg.arrays import Bytes
from roadseg.artifacts.dataset import Sample
from roadseg.artifacts.model import Architecture
from roadseg.artifacts.schema import Thresholds
from roadseg.models.predictor import Logits, Predictor, sigmoid_maps
from roadseg.overlapping import bands, rule, tuning
from roadseg.settings.training import Member
from roadseg.tasks.base import Cases, Task

if TYPE_CHECKING:
    import keras


class OverlapTask(Task):
    score_name = "mean Dice"

    @property
    def channels(self) -> int:
        return bands.band_count(len(self.labels.classes))

    @property
    def default_thresholds(self) -> Thresholds:
        return rule.default_thresholds(self.labels)

    def head(self, member: Member) -> dict[str, Any]:
        return {"outputs": 2 * len(self.labels.classes), "head": "map_and_presence"}

    def encode(self, sample: Sample) -> Bytes:
        """Bits, from the lowest of the first byte on: whether the pixel counts, then each class."""
        valid = np.ones(sample.mask.shape[:2], bool) if sample.valid is None else sample.valid
        return np.packbits(np.dstack([valid, sample.mask > 127]), axis=2, bitorder="little")

    def decode(self, image: Bytes, targets: Bytes) -> Sample:
        bits = np.unpackbits(targets, axis=2, count=len(self.labels.classes) + 1, bitorder="little")
        return Sample(image, bits[..., 1:] * np.uint8(255), bits[..., 0] > 0)

    def loss(self, member: Member) -> "keras.losses.Loss":
        from roadseg.tasks.losses import OverlapLoss

        return OverlapLoss(member, len(self.labels.classes))

    def predictor(self, logits_of: Logits, architecture: Architecture) -> Predictor:
        return lambda images: bands.with_black(sigmoid_maps(logits_of, architecture)(images), images)

    def metric(self) -> tuning.ThresholdSearch:
        return tuning.ThresholdSearch(self.labels)

    def tuned(self, cases: Cases) -> Thresholds:
        searched = super().tuned(cases)
        return tuning.with_helpful_steps(
            searched, self.labels, ((own, sample.mask) for own, sample in cases())
        )
