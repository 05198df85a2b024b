"""The ensemble stage: average members' probabilities, or let submission CSVs vote."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from roadseg import storage
from roadseg.artifacts.predictions import VALIDATION, Predictions, PredictionsManifest, open_predictions
from roadseg.artifacts.publishing import new_artifact, new_file
from roadseg.errors import InputError
from roadseg.inference.averaging import write_mean
from roadseg.inference.out_of_fold import OutOfFold
from roadseg.inference.review import write_review
from roadseg.inference.threads import each
from roadseg.inference.weights import as_shares
from roadseg.settings.prediction import EnsembleSettings
from roadseg.submissions.ids import require_same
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


def write_ensemble(
    members: Sequence[Predictions],
    shares: Sequence[float],
    thresholds: tuple[float, float] | None,
    folder: Path,
    settings: EnsembleSettings,
) -> None:
    """Fill a folder with the ensemble's maps, disagreement, review list and manifest."""
    first = members[0]
    for member in members[1:]:
        require_same("images", (first.source, first.names), (member.source, member.names))
        if member.part != first.part:
            raise InputError(f"{first.source} and {member.source} are different shards. Join each set first.")
    counted = [(member, share) for member, share in zip(members, shares, strict=True) if share]
    credits = tuple(dict.fromkeys(credit for member, _ in counted for credit in member.credits))
    files = tuple(each(lambda name: write_mean(name, counted, folder, credits, spread=True), first.names))
    write_review(folder, files, settings.review_places)
    patch, pixel = thresholds or (None, None)
    PredictionsManifest(
        maps=files,
        patch_threshold=patch,
        pixel_threshold=pixel,
        credits=credits,
        weights=tuple(shares),
        part=first.part,
    ).write(folder)


def _mean_thresholds(members: Sequence[Predictions], shares: Sequence[float]) -> tuple[float, float] | None:
    if not any(member.tuned for member in members):
        return None
    weighted = list(zip(members, shares, strict=True))
    return (
        round(sum(member.patch_threshold * share for member, share in weighted), 4),
        round(sum(member.pixel_threshold * share for member, share in weighted), 4),
    )
