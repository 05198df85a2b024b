"""Whether models, predictions and an ensemble that are given separately belong together."""

from collections.abc import Sequence

from roadseg.artifacts.manifest import manifest_digest
from roadseg.artifacts.origin import Origin
from roadseg.artifacts.predictions import PredictionsManifest
from roadseg.errors import InputError
from roadseg.storage import Uri

ONE_RUN = "Give the artifacts of one run, with models and predictions in the ensemble's order."


def check_members(models: Sequence[Uri], predictions: Sequence[Uri], ensemble: Uri) -> None:
    """In another order, each model would get another's weight and scores. 0.2.0 recorded no origins."""
    whole = PredictionsManifest.read(ensemble)
    if not len(models) == len(predictions) == len(whole.weights):
        raise InputError(
            f"{ensemble} has {len(whole.weights)} members, but there are {len(models)} models and "
            f"{len(predictions)} predictions. {ONE_RUN}"
        )
    counted: list[Origin] = []
    for model, uri, weight in zip(models, predictions, whole.weights, strict=True):
        origins = PredictionsManifest.read(uri).origins
        if any(origin.model != manifest_digest(model) for origin in origins):
            raise InputError(f"{uri} was not predicted by {model}. {ONE_RUN}")
        counted += origins if weight else ()
    if tuple(counted) != whole.origins:
        raise InputError(f"{ensemble} was made from other predictions, or in another order. {ONE_RUN}")
