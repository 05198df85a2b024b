"""Trace TensorFlow operations into ONNX, with the resizing and padding that `predictor` does in NumPy."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
import tf2onnx
from tf2onnx.handler import tf_op

from roadseg.models.predictor import SIDE_MULTIPLE_PX

OPSET = 17
INPUT = "pixels"


def to_onnx(function: Callable[[Any], Any], bands: int, output: str) -> Any:
    """`function` takes bytes, count x height x width x bands."""
    logging.getLogger("tf2onnx").setLevel(logging.ERROR)
    signature = [tf.TensorSpec((None, None, None, bands), tf.uint8, INPUT)]
    traced = tf.function(lambda pixels: {output: function(pixels)}, autograph=False)
    graph, _ = tf2onnx.convert.from_function(traced, signature, OPSET)
    return graph


def scaled_side(side: Any, scale: float) -> Any:
    return tf.maximum(tf.cast(tf.round(tf.cast(side, tf.float64) * scale), tf.int32), 1)


def resized(images: Any, height: Any, width: Any) -> Any:
    """By area along an axis that shrinks, and linearly along one that grows, as OpenCV is asked to."""
    channels = images.shape[-1]
    for size in (height, width):
        count, rows, columns = (tf.shape(images)[axis] for axis in range(3))
        mixed = tf.matmul(
            _resampling(rows, size)[None], tf.reshape(images, (count, rows, columns * channels))
        )
        images = tf.transpose(tf.reshape(mixed, (count, size, columns, channels)), (0, 2, 1, 3))
    return images


def padded(images: Any) -> Any:
    """Mirrored out to the network's stride. ONNX's own padding cannot mirror so, nor a tiny image twice."""
    for axis in (1, 2):
        size = tf.shape(images)[axis]
        places = tf.range((size + SIDE_MULTIPLE_PX - 1) // SIDE_MULTIPLE_PX * SIDE_MULTIPLE_PX) % (2 * size)
        images = tf.gather(images, tf.minimum(places, 2 * size - 1 - places), axis=axis)
    return images


def _resampling(before: Any, after: Any) -> Any:
    """The weights of the old pixels in each new one."""
    old = tf.cast(tf.range(before), tf.float32)[None]
    new = tf.cast(tf.range(after), tf.float32)[:, None]
    last, step = tf.cast(before - 1, tf.float32), tf.cast(before, tf.float32) / tf.cast(after, tf.float32)
    by_area = tf.nn.relu(tf.minimum((new + 1) * step, old + 1) - tf.maximum(new * step, old)) / step
    linear = tf.nn.relu(1 - tf.abs(tf.minimum(tf.nn.relu((new + 0.5) * step - 0.5), last) - old))
    shrinks = tf.cast(before > after, tf.float32)
    return shrinks * by_area + (1 - shrinks) * linear


@tf_op("Erfc")
class _Erfc:
    """TensorFlow spells GELU with an operation that ONNX lacks."""

    @classmethod
    def version_9(cls, graph: Any, node: Any, **_: Any) -> None:
        one = graph.make_const(tf2onnx.utils.make_name("one"), np.array(1, np.float32))
        erf = graph.make_node("Erf", [node.input[0]])
        node.type = "Sub"
        graph.replace_inputs(node, [one.output[0], erf.output[0]])
