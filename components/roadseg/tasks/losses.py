"""The training losses of the tasks that predict maps. Each takes its task's encoded targets."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from roadseg.settings.training import Member

FOCAL_GAMMA = 2
# The image-level classifier only assists the maps, so it must not take the encoder over.
PRESENCE_WEIGHT = 0.1
_PIXELS = (0, 1, 2)


class _MapLoss(keras.losses.Loss):
    def __init__(self, member: Member) -> None:
        # Sums over a batch overflow 16 bits.
        super().__init__(dtype="float32")
        self.kind = member.loss

    def total(self, errors: Any, weights: Any, truth: Any, found: Any, counted: Any) -> Any:
        """`errors` are cross-entropies. `weights` are theirs, and `counted` the pixels' weights in Dice."""
        terms = []
        if self.kind != "dice":
            if "focal" in self.kind:
                errors = errors * (1 - ops.exp(-errors)) ** FOCAL_GAMMA
            terms.append(
                ops.mean(ops.sum(weights * errors, _PIXELS) / ops.maximum(ops.sum(weights, _PIXELS), 1))
            )
        if self.kind not in ("cross_entropy", "focal"):
            overlap = ops.sum(counted * truth * found, _PIXELS)
            terms.append(
                self.over_classes(1 - (2 * overlap + 1) / (ops.sum(counted * (truth + found), _PIXELS) + 1))
            )
        return sum(terms)

    def over_classes(self, losses: Any) -> Any:
        return ops.mean(losses)


class RoadLoss(_MapLoss):
    def __init__(self, member: Member) -> None:
        super().__init__(member)
        self.road_weight = member.road_weight

    def call(self, targets: Any, logits: Any) -> Any:
        road, counted = targets[..., :1] / 255, targets[..., 1:] / 255
        weights = counted * (1 + (self.road_weight - 1) * road)
        errors = ops.binary_crossentropy(road, logits, from_logits=True)
        return self.total(errors, weights, road, ops.sigmoid(logits), weights)


class ClassLoss(_MapLoss):
    def __init__(self, member: Member, class_weights: Sequence[float]) -> None:
        super().__init__(member)
        self.class_weights = np.array(class_weights, np.float32) / max(class_weights)

    def call(self, targets: Any, logits: Any) -> Any:
        count = len(self.class_weights)
        truth = ops.cast(ops.equal(targets, np.arange(count, dtype=np.float32)), "float32")
        log_found = ops.log_softmax(logits)
        errors = -ops.sum(truth * log_found, axis=-1, keepdims=True)
        weights = ops.matmul(truth, self.class_weights[:, None])
        return self.total(errors, weights, truth, ops.exp(log_found), ops.cast(targets < count, "float32"))

    def over_classes(self, losses: Any) -> Any:
        return ops.sum(losses * self.class_weights) / self.class_weights.sum()


class OverlapLoss(_MapLoss):
    def __init__(self, member: Member, count: int) -> None:
        super().__init__(member)
        self.count = count

    def call(self, targets: Any, logits: Any) -> Any:
        bits = np.arange(self.count + 1)
        # Bit N is in byte N // 8. Keras has made the bytes floats.
        shifted = ops.floor(
            ops.matmul(targets, np.eye(bits[-1] // 8 + 1, dtype=np.float32)[:, bits // 8])
            / np.float32(2 ** (bits % 8))
        )
        flags = shifted - 2 * ops.floor(shifted / 2)
        counted, truth = flags[..., :1], flags[..., 1:]
        maps, presence = logits[..., : self.count], logits[..., self.count :]
        errors = ops.binary_crossentropy(truth, maps, from_logits=True)
        of_image = ops.binary_crossentropy(
            ops.max(truth, (1, 2)), ops.max(presence, (1, 2)), from_logits=True
        )
        return self.total(errors, counted, truth, ops.sigmoid(maps), counted) + PRESENCE_WEIGHT * ops.mean(
            of_image
        )
