"""Combine submission CSVs by vote, as `roadseg ensemble` does when it is given those in place of maps."""

from collections.abc import Sequence

from roadseg import storage
from roadseg.artifacts.destination import check_inputs_survive
from roadseg.artifacts.publishing import new_file
from roadseg.errors import InputError
from roadseg.prediction.ensemble.shares import as_shares
from roadseg.roads.submissions.table import is_submission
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
    """Write a CSV by weighted vote: road needs more than `threshold` of the files' total weight."""
    if others := [str(uri) for uri in submissions if not is_submission(uri)]:
        raise InputError(f"{others[0]} is not a CSV, so it cannot vote. Make one with `roadseg export`.")
    check_inputs_survive(out, *submissions, sample_submission)
    with new_file(out) as path:
        shares = as_shares(settings.weights, len(submissions))
        write_votes(path, submissions, shares, threshold, sample_submission)
