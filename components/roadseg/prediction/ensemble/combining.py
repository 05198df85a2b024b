"""Combine the members' predictions into the ensemble's."""

from collections.abc import Sequence
from pathlib import Path

from roadseg.artifacts.predictions import Predictions, PredictionsManifest
from roadseg.artifacts.schema import ROADS, LabelSchema, Thresholds
from roadseg.errors import InputError
from roadseg.messages import require_same
from roadseg.prediction.ensemble.means import write_means
from roadseg.settings.prediction import EnsembleSettings
from roadseg.tasks.table import task_for


def write_ensemble(
    members: Sequence[Predictions],
    shares: Sequence[float],
    thresholds: Thresholds,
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
    voters = dict.fromkeys(first.names, counted)
    PredictionsManifest(
        **write_means(task_for(first.labels), voters, folder, credits, settings.review_places),
        suffixes=dict(first.suffixes),
        submission_size=first.submission_size,
        labels=first.labels,
        thresholds=thresholds,
        credits=credits,
        weights=tuple(shares),
        part=first.part,
        origins=tuple(origin for member, _ in counted for origin in member.origins),
    ).write(folder)


def shared_labels(members: Sequence[Predictions]) -> LabelSchema:
    first = members[0]
    if other := next((member for member in members if member.labels.meaning != first.labels.meaning), None):
        raise InputError(
            f"{first.source} predicts {first.labels.meaning}, and {other.source} {other.labels.meaning}. "
            "Combine predictions of the same labels."
        )
    if first.labels.kind != ROADS.kind and (decided := [m.source for m in members if not m.marks_nodata]):
        raise InputError(f"{decided[0]} holds masks and no probabilities. Give what `roadseg predict` wrote.")
    return first.labels
