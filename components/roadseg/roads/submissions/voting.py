"""Combine submission CSVs by weighted vote, with no model or image."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path

import numpy as np

from roadseg import storage
from roadseg.data.tables.run_length import covered, format_runs, table_edges
from roadseg.data.tables.submission import Table, read_table, write_table
from roadseg.errors import InputError
from roadseg.messages import require_same
from roadseg.roads.submissions.patches import patch_labels, require_unique
from roadseg.spreadsheets import from_cell

Rows = Iterable[tuple[str, str]]

ROUNDING = 1e-9  # Keeps a tie a tie, however its weights round.


def write_votes(
    path: Path,
    first: Table,
    others: Sequence[storage.Uri],
    shares: Sequence[float],
    threshold: float,
    sample: str | None,
) -> None:
    """Road is where the shares of the files that say so sum to more than the threshold."""
    tables, above = _tables_of_one_kind(first, others), threshold + ROUNDING
    if first.kind == "patch":
        write_table(path, first.kind, _vote_on_patches(first, tables, shares, above), sample)
        return
    runs = _vote_on_runs(first, tables, shares, above)
    ids = dict(zip(first.keys, first.ids, strict=True))
    write_table(path, first.kind, ((from_cell(ids[key]), text) for key, text in runs.items()), sample)


def _tables_of_one_kind(first: Table, others: Sequence[storage.Uri]) -> Iterator[Table]:
    yield first
    for uri in others:
        table = read_table(uri)
        if table.kind != first.kind:
            raise InputError(
                f"{first.source} is a {first.kind} submission and {uri} a {table.kind} one. "
                "Convert one with `roadseg export`."
            )
        yield table


def _vote_on_patches(first: Table, tables: Iterable[Table], shares: Sequence[float], above: float) -> Rows:
    require_unique(first)
    in_order = np.arange(len(first.keys))
    row_of = dict(zip(first.keys, in_order.tolist(), strict=True))
    support = np.zeros(len(in_order))
    for table, share in zip(tables, shares, strict=True):
        rows = in_order
        if table.ids != first.ids:
            rows = np.fromiter(map(row_of.get, table.keys, repeat(-1)), np.int64, len(table.keys))
            if not np.array_equal(np.sort(rows), in_order):
                require_unique(table)
                require_same("ids", (first.source, first.keys), (table.source, table.keys))
        support[rows] += share * patch_labels(table)
    return zip(first.keys, np.where(support > above, "1", "0").tolist(), strict=True)


def _vote_on_runs(
    first: Table, tables: Iterable[Table], shares: Sequence[float], above: float
) -> dict[str, str]:
    ballots = []
    for table in tables:
        require_same("ids", (first.source, first.keys), (table.source, table.keys))
        ballots.append(table_edges(table))
    return {
        key: format_runs(covered([ballot[key] for ballot in ballots], shares, above)) for key in ballots[0]
    }
