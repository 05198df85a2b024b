"""Average members' probabilities."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack

from roadseg import storage
from roadseg.artifacts.destination import check_apart, check_inputs_survive
from roadseg.artifacts.manifest import kind_of
from roadseg.artifacts.predictions import VALIDATION, Predictions, PredictionsManifest
from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.schema import Thresholds
from roadseg.prediction.ensemble.combining import shared_labels, write_ensemble
from roadseg.prediction.ensemble.out_of_fold import OutOfFold
from roadseg.prediction.ensemble.shares import as_shares
from roadseg.prediction.sources import open_predictions
from roadseg.settings.prediction import EnsembleSettings
from roadseg.tasks.base import Task
from roadseg.tasks.table import task_for

log = logging.getLogger(__name__)


def ensemble(
    predictions: Sequence[storage.Uri],
    out: storage.Uri,
    settings: EnsembleSettings,
    *,
    dataset: storage.Uri | None = None,
) -> None:
    """With the dataset, weights and thresholds are fitted on the members' validation maps, and only there."""
    shares = as_shares(settings.weights, len(predictions))
    check_inputs_survive(out, *predictions)
    check_apart(out, *(uri for uri in predictions if kind_of(uri) is None))  # An artifact lists its own maps.
    with ExitStack() as stack:
        members = [stack.enter_context(open_predictions(uri, part=True)) for uri in predictions]
        task = task_for(shared_labels(members))
        folder = stack.enter_context(new_artifact(out, PredictionsManifest.KIND))
        thresholds: Thresholds = {}
        if dataset and any(member.validation for member in members):
            validation = OutOfFold(members, dataset, task, stack)
            if not settings.weights and settings.weighting == "validation" and len(members) > 1:
                shares = as_shares(validation.weights(), len(members))
            thresholds = validation.write(folder / VALIDATION, shares)
        elif len(members) > 1 and not settings.weights and settings.weighting == "validation":
            log.info("Members count equally: fitting weights takes the dataset and validation maps")
        log.info("Weights: %s", ", ".join(f"{share:.2f}" for share in shares))
        write_ensemble(
            members, shares, thresholds or _mean_thresholds(members, shares, task), folder, settings
        )


def _mean_thresholds(members: Sequence[Predictions], shares: Sequence[float], task: Task) -> Thresholds:
    if not any(member.thresholds for member in members):
        return {}
    weighted = list(zip(members, shares, strict=True))
    return {
        name: round(sum(member.thresholds.get(name, default) * share for member, share in weighted), 4)
        for name, default in task.default_thresholds.items()
    }
