"""Combine submission CSVs by vote, as `roadseg ensemble` does when it is given those in place of maps."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from roadseg import storage
from roadseg.artifacts.destination import check_inputs_survive
from roadseg.artifacts.publishing import new_file
from roadseg.boxes.submission import write_boxes
from roadseg.data.tables import boxes
from roadseg.data.tables.class_runs import has_classes
from roadseg.data.tables.sheet import has_columns, is_csv
from roadseg.data.tables.submission import read_table
from roadseg.errors import InputError
from roadseg.messages import require_same
from roadseg.overlapping.submission import write_class_votes
from roadseg.prediction.ensemble.means import mean_box
from roadseg.prediction.ensemble.shares import as_shares
from roadseg.prediction.sources import open_predictions
from roadseg.roads.submissions.voting import write_votes
from roadseg.settings.prediction import EnsembleSettings

MAJORITY = 0.5


def vote(
    submissions: Sequence[storage.Uri],
    out: storage.Uri,
    settings: EnsembleSettings,
    *,
    threshold: float = MAJORITY,
    sample_submission: str | None = None,
) -> None:
    """Write a CSV by weighted vote: a label needs more than `threshold` of the files' total weight.

    Boxes are averaged.
    """
    if others := [str(uri) for uri in submissions if not is_csv(uri)]:
        raise InputError(f"{others[0]} is not a CSV, so it cannot vote. Make one with `roadseg export`.")
    check_inputs_survive(out, *submissions, sample_submission)
    with new_file(out) as path:
        shares = as_shares(settings.weights, len(submissions))
        if has_columns(submissions[0], boxes.COLUMNS):
            _write_mean_boxes(path, submissions, shares, sample_submission)
            return
        first = read_table(submissions[0])
        write = write_class_votes if first.class_title or has_classes(first) else write_votes
        write(path, first, submissions[1:], shares, threshold, sample_submission)


def _write_mean_boxes(
    path: Path, submissions: Sequence[storage.Uri], shares: Sequence[float], sample: str | None
) -> None:
    with ExitStack() as stack:
        members = [stack.enter_context(open_predictions(uri)) for uri in submissions]
    first, voters = members[0], list(zip(members, shares, strict=True))
    for member in members:
        require_same("boxes", (first.source, first.names), (member.source, list(member.boxes)))
    write_boxes(path, replace(first, boxes={name: mean_box(name, voters) for name in first.names}), sample)
