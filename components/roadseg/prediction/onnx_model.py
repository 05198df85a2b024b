"""A RUN or a model as one ONNX graph, from bytes to what `roadseg predict` gives."""

import itertools
import json
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import keras
import tensorflow as tf
from keras import ops

from roadseg.artifacts.model import ModelManifest
from roadseg.models import onnx_graph
from roadseg.prediction.symmetries import (
    allowed_symmetries,
    restore_boxes,
    restore_maps,
    symmetries_of,
    transformed,
)
from roadseg.tasks.base import Task


class Network(NamedTuple):
    model: ModelManifest
    keras_model: keras.Model
    share: float


def onnx_model(networks: Sequence[Network], task: Task, tta: str, about: dict[str, Any]) -> Any:
    """`about` becomes the metadata, with each value as JSON."""
    total = sum(network.share for network in networks)

    def predict(pixels: Any) -> Any:
        images = tf.cast(pixels, tf.float32)
        return sum(network.share / total * _averaged(network, task, tta, images) for network in networks)

    output = "box" if task.predicts == "boxes" else "probabilities"
    graph = onnx_graph.to_onnx(predict, networks[0].model.architecture.bands, output)
    for key, value in about.items():
        graph.metadata_props.add(key=key, value=json.dumps(value))
    return graph


def _averaged(network: Network, task: Task, tta: str, images: Any) -> Any:
    """Copies of one shape go through as one batch, so that the graph holds a network twice at most."""
    once, restore = (_boxes, restore_boxes) if task.predicts == "boxes" else (_maps, restore_maps)
    answers: list[Any] = []
    every = symmetries_of(allowed_symmetries(tta, network.model.imagery.upright))
    for _, group in itertools.groupby(every, lambda symmetry: symmetry.transposed):
        alike = list(group)
        batch = tf.concat([transformed(images, symmetry, ops) for symmetry in alike], 0)
        answers += map(partial(restore, ops=ops), tf.split(once(network, task, batch), len(alike)), alike)
    return sum(answers) / len(answers)


def _maps(network: Network, task: Task, images: Any) -> Any:
    architecture = network.model.architecture
    rows, columns = height, width = tf.shape(images)[1], tf.shape(images)[2]
    if architecture.scale != 1:
        rows, columns = (onnx_graph.scaled_side(side, architecture.scale) for side in (height, width))
        images = _as_bytes(onnx_graph.resized(images, rows, columns))
    logits = network.keras_model(onnx_graph.padded(images), training=False)[:, :rows, :columns]
    maps = task.activate(logits, architecture, ops)
    return maps if architecture.scale == 1 else onnx_graph.resized(maps, height, width)


def _boxes(network: Network, task: Task, images: Any) -> Any:
    architecture = network.model.architecture
    assert architecture.image_size
    sized = _as_bytes(onnx_graph.resized(images, *architecture.image_size[::-1]))
    return task.activate(network.keras_model(sized, training=False), architecture, ops)


def _as_bytes(images: Any) -> Any:
    return tf.floor(images + 0.5)
