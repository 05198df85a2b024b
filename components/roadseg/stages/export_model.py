"""Write a RUN or a model as an ONNX file, which other programs run without roadseg."""

import os

from roadseg import storage
from roadseg.artifacts.destination import check_inputs_survive
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.publishing import new_file
from roadseg.artifacts.trained import open_trained
from roadseg.errors import InputError
from roadseg.models import backend
from roadseg.prediction.resolution import resolutions_of
from roadseg.settings.networks import NETWORKS
from roadseg.settings.prediction import PredictSettings
from roadseg.tasks.table import task_for

MAX_PARAMETERS = 500_000_000  # An ONNX file is a protocol buffer, which holds 2 GiB at most.


def export_model(uri: storage.Uri, out: storage.Uri, settings: PredictSettings) -> None:
    trained = open_trained(uri)
    check_inputs_survive(out, *trained.sources)
    models = {model: ModelManifest.read(model) for model, share in trained.weights.items() if share}
    first, task = next(iter(models.values())), task_for(trained.first_model().labels)
    resolutions = set(resolutions_of(trained, settings))
    for own, model in models.items():
        if (row := NETWORKS.get(model.architecture.net)) is None or row.kind == "patch classifier":
            raise InputError(f"{own} is a {model.architecture.net}, and no network. Export another member.")
        if len(resolutions) > 1 or model.imagery.bands != first.imagery.bands:
            raise InputError(f"The members of {uri} take different imagery. Export one, as in {own}.")
    if os.environ.get("KERAS_BACKEND", "tensorflow") != "tensorflow":
        raise InputError("The export to ONNX goes through TensorFlow. Unset KERAS_BACKEND.")
    backend.start("cpu")
    from roadseg.models.saving import load_network
    from roadseg.prediction.onnx_model import Network, onnx_model

    networks = []
    for own, model in models.items():
        with storage.local_copy(own) as folder:
            networks.append(Network(model, load_network(folder, model.architecture), trained.weights[own]))
        if sum(network.keras_model.count_params() for network in networks) > MAX_PARAMETERS:
            raise InputError(f"{uri} is too large for one ONNX file. Export one member, as in {own}.")
    about = {
        "task": first.labels.kind,
        "classes": first.labels.names,
        "resolution_m": resolutions.pop(),
        "bands": first.imagery.bands,
        "value_ranges": first.imagery.value_ranges,
        "thresholds": task.default_thresholds | (trained.run or first).thresholds,
        "credits": list(dict.fromkeys(credit for model in models.values() for credit in model.credits)),
    }
    with new_file(out) as path:
        path.write_bytes(onnx_model(networks, task, settings.tta, about).SerializeToString())
