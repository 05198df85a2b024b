"""The training loss. Targets have two channels of 0..255: road coverage, and whether the pixel counts."""

from typing import Any

import keras
from keras import ops

from roadseg.settings.training import Member


class RoadLoss(keras.losses.Loss):
    def __init__(self, member: Member) -> None:
        # Sums over a batch overflow 16 bits.
        super().__init__(dtype="float32")
        self.kind = member.loss
        self.road_weight = member.road_weight

    def call(self, targets: Any, logits: Any) -> Any:
        road, counted = targets[..., :1] / 255, targets[..., 1:] / 255
        weights = counted * (1 + (self.road_weight - 1) * road)
        terms = []
        if self.kind != "dice":
            errors = ops.binary_crossentropy(road, logits, from_logits=True)
            terms.append(ops.sum(weights * errors) / ops.maximum(ops.sum(weights), 1))
        if self.kind != "cross_entropy":
            found = ops.sigmoid(logits)
            overlap = ops.sum(weights * road * found)
            terms.append(1 - (2 * overlap + 1) / (ops.sum(weights * (road + found)) + 1))
        return sum(terms)
