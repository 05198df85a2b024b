"""The ensemble stage: average members' probabilities, or let submission CSVs vote."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack

from roadseg import storage
from roadseg.artifacts.predictions import VALIDATION, Predictions, PredictionsManifest, open_predictions
from roadseg.artifacts.publishing import new_artifact, new_file
from roadseg.ensembles.combining import write_ensemble
from roadseg.ensembles.out_of_fold import OutOfFold
from roadseg.ensembles.weights import as_shares
from roadseg.errors import InputError
from roadseg.settings.prediction import EnsembleSettings
from roadseg.submissions.table import is_submission, write_table
from roadseg.submissions.voting import count_votes

MAJORITY = 0.5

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
    with ExitStack() as stack:
        members = [stack.enter_context(open_predictions(uri, part=True)) for uri in predictions]
        folder = stack.enter_context(new_artifact(out, PredictionsManifest.KIND))
        thresholds = None
        if dataset and any(member.validation for member in members):
            validation = OutOfFold(members, dataset, stack)
            if not settings.weights and settings.weighting == "validation" and len(members) > 1:
                shares = as_shares(validation.weights(), len(members))
            thresholds = validation.write(folder / VALIDATION, shares)
        elif len(members) > 1 and not settings.weights and settings.weighting == "validation":
            log.info("Members count equally: fitting weights takes the dataset and validation maps")
        log.info("Weights: %s", ", ".join(f"{share:.2f}" for share in shares))
        write_ensemble(members, shares, thresholds or _mean_thresholds(members, shares), folder, settings)


def vote(
    submissions: Sequence[storage.Uri],
    out: storage.Uri,
    settings: EnsembleSettings,
    *,
    threshold: float = MAJORITY,
    sample_submission: str | None = None,
) -> None:
    """Write the CSV in which road is what more than `threshold` of the files' total weight says."""
    if others := [str(uri) for uri in submissions if not is_submission(uri)]:
        raise InputError(f"{others[0]} is not a CSV, so it cannot vote. Make one with `roadseg export`.")
    with new_file(out) as path:
        kind, rows = count_votes(submissions, as_shares(settings.weights, len(submissions)), threshold)
        write_table(path, kind, rows, sample_submission)


def _mean_thresholds(members: Sequence[Predictions], shares: Sequence[float]) -> tuple[float, float] | None:
    if not any(member.tuned for member in members):
        return None
    weighted = list(zip(members, shares, strict=True))
    return (
        round(sum(member.patch_threshold * share for member, share in weighted), 4),
        round(sum(member.pixel_threshold * share for member, share in weighted), 4),
    )
