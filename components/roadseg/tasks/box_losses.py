"""The training losses for boxes. Targets are count x 4, as shares of the image's size."""

from typing import Any

import keras
from keras import ops

from roadseg.boxes.votes import cell_centres, voted_boxes
from roadseg.models.box_targets import encode_boxes
from roadseg.settings.training import Member

_BOX_WEIGHT = 2
_SIDE_WEIGHT = 2


class FourNumbersLoss(keras.losses.Loss):
    def __init__(self, member: Member) -> None:
        super().__init__(dtype="float32")
        self.member = member

    def call(self, boxes: Any, numbers: Any) -> Any:
        errors = numbers - encode_boxes(boxes, self.member.box_target, self.member.image_size, ops)
        return ops.mean(ops.square(errors) if self.member.box_error == "squared" else ops.abs(errors))


class VotesLoss(keras.losses.Loss):
    """Each cell learns how much of it lies in the box and, if any does, where the box's sides are."""

    def __init__(self) -> None:
        super().__init__(dtype="float32")

    def call(self, boxes: Any, logits: Any) -> Any:
        rows, columns = logits.shape[1:3]
        centres, half = cell_centres(rows, columns), cell_centres(rows, columns)[0, 0]
        truth = boxes[:, None, None]
        low, high = truth[..., :2], truth[..., 2:]
        sides = ops.relu(ops.minimum(centres + half, high) - ops.maximum(centres - half, low)) / (2 * half)
        inside = _product(sides)

        votes = voted_boxes(logits, ops)
        shared = _product(ops.relu(ops.minimum(votes[..., 2:], high) - ops.maximum(votes[..., :2], low)))
        union = _product(votes[..., 2:] - votes[..., :2]) + _product(high - low) - shared
        errors = 1 - shared / (union + 1e-7) + _SIDE_WEIGHT * ops.mean(ops.abs(votes - truth), axis=-1)
        of_boxes = ops.sum(inside * errors, (1, 2)) / (ops.sum(inside, (1, 2)) + 1e-7)
        of_cells = ops.binary_crossentropy(inside, logits[..., 0], from_logits=True)
        return ops.mean(of_cells) + _BOX_WEIGHT * ops.mean(of_boxes)


def _product(pairs: Any) -> Any:
    return pairs[..., 0] * pairs[..., 1]
