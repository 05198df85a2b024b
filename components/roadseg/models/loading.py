"""Load a stored model on the quickest runtime for the device."""

from functools import partial
from pathlib import Path

from roadseg.artifacts.model import CLASSIFIER, GRAPH, INT8_GRAPH, Architecture
from roadseg.errors import InputError
from roadseg.hardware import cpu_has_int8, wants_gpu
from roadseg.models import backend
from roadseg.models.patch_classifier import PatchClassifier
from roadseg.models.predictor import AsPredictor, Predictor
from roadseg.settings.networks import NETWORKS


def load_predictor(
    folder: Path, architecture: Architecture, as_predictor: AsPredictor, device: str = "auto"
) -> Predictor:
    if architecture.net not in NETWORKS:
        raise InputError(
            f"This roadseg has no network '{architecture.net}', which the model needs. Upgrade it."
        )
    if NETWORKS[architecture.net].kind == "patch classifier":
        return PatchClassifier.load(folder / CLASSIFIER).predict
    on_gpu = wants_gpu(device) and backend.start(device)
    if not on_gpu and (folder / GRAPH).exists():
        from roadseg.models.openvino_graph import Graph

        graph = INT8_GRAPH if cpu_has_int8() and (folder / INT8_GRAPH).exists() else GRAPH
        return as_predictor(Graph(folder / graph).logits, architecture)
    if not on_gpu:
        backend.start("cpu")
    from roadseg.models.running import keras_logits
    from roadseg.models.saving import load_network

    network = load_network(folder, architecture, backend.precision_policy(architecture.precision, on_gpu))
    return as_predictor(partial(keras_logits, network, on_gpu), architecture)
