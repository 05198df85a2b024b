"""Labels and predictions as colours over an image."""

import colorsys

import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.dataset import class_numbers
from roadseg.artifacts.schema import LabelSchema

_GOLDEN_TURN = 0.381966  # Each new hue falls into the widest gap between the earlier ones.


def class_colours(labels: LabelSchema) -> Bytes:
    """RGB for each class: the table's own colour, or else one that stands apart."""
    colours = []
    for number, label in enumerate(labels.classes):
        own = next((value for value in label.values if isinstance(value, str)), None)
        made = colorsys.hsv_to_rgb(
            number * _GOLDEN_TURN % 1, (0.85, 0.55)[number // 8 % 2], (1, 0.7)[number // 4 % 2]
        )
        colours.append(
            tuple(bytes.fromhex(own[1:])) if own and labels.is_exclusive else np.multiply(made, 255)
        )
    return np.array(colours).astype(np.uint8)


def painted(mask: Bytes, valid: Flags | None, labels: LabelSchema) -> Bytes:
    """RGBA, with the colours multiplied by their opacity. Where labels overlap, their colours mix."""
    colours = class_colours(labels)
    if labels.is_exclusive:
        opaque = np.column_stack([colours, np.full(len(colours), 255, np.uint8)])
        picture = np.pad(opaque, ((0, 256 - len(opaque)), (0, 0)))[class_numbers(mask)]
    else:
        layers = np.atleast_3d(mask).astype(np.float32)
        mixed = layers @ colours / np.maximum(layers.sum(axis=2, keepdims=True), 255)
        picture = np.dstack([mixed, layers.max(axis=2)]).astype(np.uint8)
    return np.asarray(picture if valid is None else picture * valid[..., None])
