"""Write a trained network into a model folder, and read it back."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import keras

from roadseg.arrays import Bytes
from roadseg.artifacts.model import GRAPH, NETWORK, Architecture
from roadseg.errors import InputError
from roadseg.models.build import build_network
from roadseg.models.openvino_graph import import_openvino
from roadseg.models.predictor import AsPredictor
from roadseg.models.quantizing import add_int8_graph


def save_network(
    trained: keras.Model,
    architecture: Architecture,
    as_predictor: AsPredictor,
    folder: Path,
    samples: Iterator[Bytes],
) -> None:
    # A float32 twin, without the optimizer, runs on any machine.
    network = build_network(architecture)
    network.set_weights(trained.get_weights())
    network.save(folder / NETWORK)
    if keras.backend.backend() == "tensorflow":
        _save_graph(network, folder / GRAPH)
        add_int8_graph(folder, architecture, as_predictor, samples)


def _save_graph(network: keras.Model, path: Path) -> None:
    import tensorflow as tf

    openvino = import_openvino()
    traced = tf.function(lambda pixels: network(pixels, training=False), autograph=False)
    graph = openvino.convert_model(traced.get_concrete_function(tf.TensorSpec(network.input_shape)))
    openvino.save_model(graph, path, compress_to_fp16=False)


def load_network(folder: Path, architecture: Architecture, policy: str = "float32") -> keras.Model:
    # load_model would build whatever objects the file names. This reads only its arrays.
    network = build_network(architecture, policy)
    try:
        network.load_weights(folder / NETWORK)
    except (ValueError, KeyError, OSError, zipfile.BadZipFile):
        raise InputError(f"{folder / NETWORK} is damaged. Copy or train the model again.") from None
    return network
