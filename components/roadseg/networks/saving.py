"""Write a trained network into a model folder, and run a stored one with Keras."""

from pathlib import Path

import keras
import numpy as np

from roadseg.arrays import Bytes, Floats
from roadseg.artifacts.model import GRAPH, NETWORK
from roadseg.errors import InputError
from roadseg.inference.openvino_graph import import_openvino
from roadseg.networks.build import build_network
from roadseg.settings.training import Member


def save_network(trained: keras.Model, member: Member, folder: Path) -> None:
    # A float32 twin, without the optimizer, runs on any machine.
    network = build_network(member, trained.input_shape[-1])
    network.set_weights(trained.get_weights())
    network.save(folder / NETWORK)
    if keras.backend.backend() == "tensorflow":
        _save_graph(network, folder / GRAPH)


def _save_graph(network: keras.Model, path: Path) -> None:
    import tensorflow as tf

    openvino = import_openvino()
    traced = tf.function(lambda pixels: network(pixels, training=False), autograph=False)
    graph = openvino.convert_model(traced.get_concrete_function(tf.TensorSpec(network.input_shape)))
    openvino.save_model(graph, path, compress_to_fp16=False)


def load_network(folder: Path) -> keras.Model:
    try:
        return keras.saving.load_model(folder / NETWORK, compile=False, safe_mode=True)
    except (ValueError, TypeError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load {folder / NETWORK} ({reason}). Copy or train the model again."
        ) from None


def keras_logits(network: keras.Model, pixels: Bytes) -> Floats:
    # With oneDNN, TensorFlow can hang on a batch of one, so a lone image goes in twice.
    batch = np.repeat(pixels, 2, axis=0) if len(pixels) == 1 else pixels
    return np.asarray(network.predict_on_batch(batch), np.float32)[: len(pixels)]
