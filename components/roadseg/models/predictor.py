"""A network as a function from images of any size to probabilities of that size."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from roadseg.arrays import Bytes, Floats
from roadseg.artifacts.model import Architecture
from roadseg.errors import InputError

Predictor = Callable[[Bytes], Floats]
"""From count x height x width x bands to count x height x width x channels, or to count x 4 for boxes."""
Logits = Callable[[Bytes], Floats]
"""A network on some runtime."""
AsPredictor = Callable[[Logits, Architecture], Predictor]
"""A task's way of running a network."""
Activation = Callable[[Floats], Floats]
"""From logits to probabilities."""

SIDE_MULTIPLE_PX = 32
_BATCH_PIXELS = 2**22


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)  # This form cannot overflow.


def predict_with(logits_of: Logits, activation: Activation, scale: float, images: Bytes) -> Floats:
    """The network works at `scale`, and on sides that are padded to a multiple of its stride."""
    count, height, width, _ = images.shape
    rows, columns = scaled(height, scale), scaled(width, scale)
    margins = ((0, 0), (0, -rows % SIDE_MULTIPLE_PX), (0, -columns % SIDE_MULTIPLE_PX), (0, 0))
    step = max(_BATCH_PIXELS // (rows * columns), 1)
    maps: list[Floats] = []
    for start in range(0, count, step):
        batch = np.stack([resize(image, rows, columns) for image in images[start : start + step]])
        logits = checked(logits_of(np.pad(batch, margins, "symmetric"))[:, :rows, :columns])
        maps += [resize(probabilities, height, width) for probabilities in activation(logits)]
    return np.stack(maps) if count > 1 else maps[0][None]


def sigmoid_maps(logits_of: Logits, architecture: Architecture) -> Predictor:
    return partial(predict_with, logits_of, sigmoid, architecture.scale)


def checked(logits: Floats) -> Floats:
    if not np.isfinite(logits).all():
        raise InputError("The model gives values that are not numbers. Copy or train it again.")
    return logits


def scaled(side_px: int, scale: float) -> int:
    return max(round(side_px * scale), 1)


def resize(pixels: np.ndarray, height: int, width: int, interpolate: bool = True) -> np.ndarray:
    """Resize height x width x channels, in training and prediction alike.

    Class ids need `interpolate=False`.
    """
    if pixels.shape[:2] == (height, width):
        return pixels
    if not interpolate:
        nearest = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        return nearest.reshape(height, width, -1)
    shrunk = min(height, pixels.shape[0]), min(width, pixels.shape[1])
    if shrunk not in ((height, width), pixels.shape[:2]):  # OpenCV averages only if no side grows.
        return resize(resize(pixels, *shrunk), height, width)
    method = cv2.INTER_AREA if shrunk == (height, width) else cv2.INTER_LINEAR
    most = 4 if method == cv2.INTER_AREA else 128  # The channels that OpenCV's filters take.
    if pixels.shape[2] > most:
        return np.dstack(
            [resize(pixels[..., at : at + most], height, width) for at in range(0, pixels.shape[2], most)]
        )
    return cv2.resize(pixels, (width, height), interpolation=method).reshape(height, width, -1)
