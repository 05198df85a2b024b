"""The four numbers by which a network gives a box: left, top, right and bottom, as shares of the image.

`share` is the box as it is. The others count the network's pixels, which in the published recipe are a
quarter of the image's: as they are, as log(1 + y), or as x, y, width and height.
"""

from typing import Any

import numpy as np

_TO_SIZES = np.array([[1, 0, -1, 0], [0, 1, 0, -1], [0, 0, 1, 0], [0, 0, 0, 1]], np.float32)


def encode_boxes(boxes: Any, target: str, image_size: tuple[int, int], ops: Any = np) -> Any:
    """`ops` is NumPy or `keras.ops`."""
    pixels = boxes * _unit(target, image_size)
    return (
        ops.log1p(pixels)
        if target == "log"
        else ops.matmul(pixels, _TO_SIZES)
        if target == "xywh"
        else pixels
    )


def decode_boxes(numbers: Any, target: str, image_size: tuple[int, int], ops: Any = np) -> Any:
    if target == "log":
        numbers = ops.exp(ops.minimum(numbers, 20)) - 1
    elif target == "xywh":
        numbers = ops.matmul(numbers, np.linalg.inv(_TO_SIZES))
    return numbers / _unit(target, image_size)


def _unit(target: str, image_size: tuple[int, int]) -> np.ndarray:
    return np.array((1, 1, 1, 1) if target == "share" else image_size * 2, np.float32)
