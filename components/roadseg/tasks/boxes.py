"""Boxes: one for each image, which a network sees whole and at one size."""

from typing import TYPE_CHECKING, Any

import numpy as np

from roadseg.arrays import Bytes, Floats
from roadseg.artifacts.dataset import Sample
from roadseg.artifacts.model import Architecture
from roadseg.boxes.metrics import BoxOverlap
from roadseg.boxes.votes import counted_votes
from roadseg.models.box_targets import decode_boxes
from roadseg.models.predictor import Logits, Predictor, checked, resize
from roadseg.settings.training import Member
from roadseg.tasks.base import Task

if TYPE_CHECKING:
    import keras


class BoxTask(Task):
    predicts = "boxes"
    score_name = "box IoU"

    def head(self, member: Member) -> dict[str, Any]:
        outputs = 5 if member.box_target == "votes" else 4
        return {"outputs": outputs, "head": member.box_target, "image_size": member.image_size}

    def encode(self, sample: Sample) -> Bytes:
        """The box's coverage, from which the loader takes its sides."""
        return sample.mask[..., None]

    def decode(self, image: Bytes, targets: Bytes) -> Sample:
        return Sample(image, targets[..., 0])

    def loss(self, member: Member) -> "keras.losses.Loss":
        from roadseg.tasks.box_losses import FourNumbersLoss, VotesLoss

        return VotesLoss() if member.box_target == "votes" else FourNumbersLoss(member)

    def predictor(self, logits_of: Logits, architecture: Architecture) -> Predictor:
        assert architecture.image_size
        width, height = architecture.image_size

        def predict(images: Bytes) -> Floats:
            logits = checked(logits_of(np.stack([resize(image, height, width) for image in images])))
            return np.asarray(self.activate(logits, architecture, np), np.float32)

        return predict

    def activate(self, logits: Any, architecture: Architecture, ops: Any) -> Any:
        """Boxes that lie inside the image, from low to high."""
        head, size = architecture.head, architecture.image_size
        assert size
        boxes = counted_votes(logits, ops) if head == "votes" else decode_boxes(logits, head, size, ops)
        one, other = ops.clip(boxes[:, :2], 0, 1), ops.clip(boxes[:, 2:], 0, 1)
        return ops.concatenate([ops.minimum(one, other), ops.maximum(one, other)], axis=1)

    def stored(self, predicted: Floats) -> np.ndarray:
        return predicted

    def metric(self) -> BoxOverlap:
        return BoxOverlap(self.labels)

    def _weights_for(self, scores: np.ndarray) -> list[float]:
        """In proportion to validation IoU."""
        return list(np.maximum(scores, 1e-6).tolist())
