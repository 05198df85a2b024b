"""Roads: one class with soft labels, scored by patch and by pixel."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.dataset import Sample
from roadseg.artifacts.model import Architecture
from roadseg.artifacts.schema import Thresholds
from roadseg.models.predictor import Logits, Predictor, sigmoid_maps
from roadseg.roads import metrics
from roadseg.roads.member_weights import fit_weights
from roadseg.settings.training import Member
from roadseg.tasks.base import Task, ValidationCase

if TYPE_CHECKING:
    import keras


class RoadTask(Task):
    score_name = "IoU"
    interpolates_targets = True

    @property
    def default_thresholds(self) -> Thresholds:
        return metrics.DEFAULT_THRESHOLDS

    def predictor(self, logits_of: Logits, architecture: Architecture) -> Predictor:
        return sigmoid_maps(logits_of, architecture)

    def encode(self, sample: Sample) -> Bytes:
        """Two channels of 0..255: the road's coverage, and whether the pixel counts."""
        valid = np.full_like(sample.mask, 255) if sample.valid is None else sample.valid * np.uint8(255)
        return np.dstack([sample.mask, valid])

    def decode(self, image: Bytes, targets: Bytes) -> Sample:
        return Sample(image, np.array(targets[..., 0]), targets[..., 1] > 127)

    def loss(self, member: Member) -> "keras.losses.Loss":
        from roadseg.tasks.losses import RoadLoss

        return RoadLoss(member)

    def metric(self) -> metrics.Confusion:
        return metrics.Confusion()

    def patch_targets(self, sample: Sample) -> tuple[Flags, Flags]:
        levels = metrics.patch_levels(sample.mask, sample.valid)
        return levels >= 0, metrics.road_patches(levels, metrics.PATCH_THRESHOLD)

    def member_weights(self, cases: Iterable[ValidationCase], member_count: int) -> list[float]:
        levels: list[dict[str, metrics.Counts]] = [{} for _ in range(member_count)]
        truth = {}
        for name, (_, mask, valid), maps in cases:
            truth[name] = metrics.patch_levels(mask, valid)
            for member, values in maps.items():
                levels[member][name] = metrics.patch_levels(values, valid)
        return fit_weights(levels, truth)
