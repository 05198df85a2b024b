"""Turn a stored model into a function from images to road probabilities."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from roadseg.arrays import Bytes, Floats
from roadseg.artifacts.model import CLASSIFIER, GRAPH, INT8_GRAPH, ModelManifest
from roadseg.errors import InputError
from roadseg.hardware import cpu_has_int8, wants_gpu
from roadseg.networks import backend
from roadseg.settings.training import CLASSICAL_NETS, Member

# Count x height x width x bands, to count x height x width.
Predictor = Callable[[Bytes], Floats]

SIDE_MULTIPLE_PX = 32
_BATCH_PIXELS = 2**22


def load_predictor(model_folder: Path, device: str = "auto") -> Predictor:
    manifest = ModelManifest.read(model_folder)
    if manifest.member.net in CLASSICAL_NETS:
        from roadseg.inference.patch_classifier import PatchClassifier

        return PatchClassifier.load(model_folder / CLASSIFIER).predict
    return network_predictor(model_folder, manifest.member, len(manifest.imagery.bands), device)


def network_predictor(model_folder: Path, member: Member, bands: int, device: str) -> Predictor:
    on_gpu = wants_gpu(device) and backend.start(device)
    if not on_gpu and (model_folder / GRAPH).exists():
        from roadseg.inference.openvino_graph import Graph

        graph = INT8_GRAPH if cpu_has_int8() and (model_folder / INT8_GRAPH).exists() else GRAPH
        return partial(predict_with, Graph(model_folder / graph).logits, member.scale)
    if not on_gpu:
        backend.start("cpu")
    from roadseg.networks.running import keras_logits
    from roadseg.networks.saving import load_network

    network = load_network(model_folder, member, bands, backend.precision_policy(member.precision, on_gpu))
    return partial(predict_with, partial(keras_logits, network, on_gpu), member.scale)


def predict_with(logits_of: Callable[[Bytes], Floats], scale: float, images: Bytes) -> Floats:
    """Probabilities at the images' own size, from a network that works at `scale` on padded sides."""
    count, height, width, _ = images.shape
    rows, columns = scaled(height, scale), scaled(width, scale)
    margins = ((0, 0), (0, -rows % SIDE_MULTIPLE_PX), (0, -columns % SIDE_MULTIPLE_PX), (0, 0))
    step = max(_BATCH_PIXELS // (rows * columns), 1)
    probabilities = np.empty((count, height, width), np.float32)
    for start in range(0, count, step):
        batch = np.stack([resize(image, rows, columns) for image in images[start : start + step]])
        logits = logits_of(np.pad(batch, margins, "symmetric"))[:, :rows, :columns]
        if not np.isfinite(logits).all():
            raise InputError("The model gives values that are not numbers. Copy or train it again.")
        for index, sigmoid in enumerate(0.5 + 0.5 * np.tanh(logits / 2), start):
            probabilities[index] = resize(sigmoid, height, width)[..., 0]
    return probabilities


def scaled(side_px: int, scale: float) -> int:
    return max(round(side_px * scale), 1)


def resize(pixels: np.ndarray, height: int, width: int) -> np.ndarray:
    """Resize height x width x channels the same way in training and in prediction."""
    if pixels.shape[:2] == (height, width):
        return pixels
    if pixels.shape[2] > 4:  # OpenCV's area filter takes four channels at most.
        return np.dstack([resize(pixels[..., :4], height, width), resize(pixels[..., 4:], height, width)])
    method = cv2.INTER_AREA if height < pixels.shape[0] else cv2.INTER_LINEAR
    return cv2.resize(pixels, (width, height), interpolation=method).reshape(height, width, -1)
