"""Exclusive classes: each pixel has one, and the likeliest wins."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from roadseg.arrays import Bytes, Floats
from roadseg.artifacts.dataset import Sample, class_numbers
from roadseg.artifacts.model import Architecture
from roadseg.artifacts.schema import Thresholds
from roadseg.classes.metrics import ClassConfusion
from roadseg.models.predictor import Logits, Predictor, predict_with
from roadseg.settings.training import Member
from roadseg.tasks.base import Cases, Task

if TYPE_CHECKING:
    import keras


IGNORED = 255


class ClassTask(Task):
    score_name = "mean IoU"

    def encode(self, sample: Sample) -> Bytes:
        """One channel of class numbers, which the loss expands batch by batch."""
        numbers = class_numbers(sample.mask)
        return (numbers if sample.valid is None else np.where(sample.valid, numbers, np.uint8(IGNORED)))[
            ..., None
        ]

    def decode(self, image: Bytes, targets: Bytes) -> Sample:
        valid = targets[..., 0] != IGNORED
        return Sample(image, targets[..., 0] * valid, valid)

    def loss(self, member: Member) -> "keras.losses.Loss":
        from roadseg.tasks.losses import ClassLoss

        return ClassLoss(member, [label.weight for label in self.labels.classes])

    def predictor(self, logits_of: Logits, architecture: Architecture) -> Predictor:
        return partial(predict_with, logits_of, _softmax, architecture.scale)

    def activate(self, logits: Any, architecture: Architecture, ops: Any) -> Any:
        return ops.softmax(logits)

    def metric(self) -> ClassConfusion:
        return ClassConfusion(self.labels)

    def tuned(self, cases: Cases) -> Thresholds:
        return {}


def _softmax(logits: Floats) -> Floats:
    # NumPy reduces a short last axis slowly, so clipping stands in for the maximum and a product for the sum.
    powers = np.clip(logits, -80, 80)
    np.exp(powers, out=powers)
    powers /= powers @ np.ones((powers.shape[-1], 1), np.float32)
    return powers
