"""Write overlapping labels as a run-length CSV in the form of the labels', from masks or by vote."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from roadseg import storage
from roadseg.arrays import Flags
from roadseg.artifacts.schema import LabelSchema
from roadseg.data.files.naming import natural_key
from roadseg.data.tables.class_runs import ONLY_CLASS, ClassRuns, id_has_class, split_ids
from roadseg.data.tables.ids import pair_with_sample, spelled_id
from roadseg.data.tables.run_length import covered, find_edges, format_runs
from roadseg.data.tables.sheet import write_sheet
from roadseg.data.tables.submission import Table, id_keys, read_table
from roadseg.errors import InputError
from roadseg.geo.grid import ArrayReader
from roadseg.messages import require_same
from roadseg.roads.submissions.voting import ROUNDING
from roadseg.spreadsheets import as_cell

Runs = Mapping[str, Sequence[str]]
"""Each image's run lengths, by class."""


def encode(mask: Flags) -> str:
    return format_runs(find_edges(ArrayReader(mask.view(np.uint8)), lambda values: values > 0))


def write_runs(
    path: Path, runs: Runs, labels: LabelSchema, suffixes: Mapping[str, str], sample: str | None
) -> None:
    """A row for every image and class. A sample submission sets the header, the rows and their spelling."""
    form = labels.table
    assert form
    if sample:
        table, rows = read_sample(sample, list(runs), labels)
        header, ids, classes = [table.header[0], table.class_title, table.header[1]], table.ids, table.classes
    else:
        rows = [(image, number) for image in runs for number in range(len(labels.classes))]
        header = [form.titles.get(role, "") for role in ("id", "class", "runs")]
        ends = [f"_{name}" if form.id_has_class else "" for name in labels.names]
        ids = [spelled_id(image, suffixes.get(image, ""), form) + ends[number] for image, number in rows]
        classes = [as_cell(labels.names[number]) for _, number in rows]
    columns = [ids, classes, [runs[image][number] for image, number in rows]]
    write_sheet(path, [title for title in header if title], list(compress(columns, header)))


def read_sample(
    sample: str, images: Sequence[str], labels: LabelSchema
) -> tuple[Table, list[tuple[str, int]]]:
    """With each row's image and class. A sample that has a class column gets a row for each class."""
    table = read_table(sample)
    if table.class_title:  # Such samples hold one row an image, with any class.
        ids = list(dict.fromkeys(table.ids))
        cells = [(cell, as_cell(name)) for cell in ids for name in labels.names]
        table = replace(table, ids=[cell for cell, _ in cells], classes=[name for _, name in cells])
    ids, classes = split_ids(table)
    if not table.class_title and not id_has_class(table) and len(labels.classes) == 1:
        classes = labels.names * len(ids)
    if set(classes) != set(labels.names):
        own = ", ".join(sorted(set(classes) - {ONLY_CLASS})) or "none"
        raise InputError(
            f"{sample} has other classes ({own}) than the labels, {labels.meaning}. Give their sample."
        )
    names = pair_with_sample(images, id_keys(ids), sample)
    return table, list(zip(names, map(labels.names.index, classes), strict=True))


def write_class_votes(
    path: Path,
    first: Table,
    others: Sequence[storage.Uri],
    shares: Sequence[float],
    threshold: float,
    sample: str | None,
) -> None:
    """A pixel has a class where the shares of the files that say so sum to more than the threshold."""
    ballots = [ClassRuns(table) for table in (first, *map(read_table, others))]
    if plain := [
        ballot.source for ballot in ballots if ballot.schema.names == [ONLY_CLASS] != ballots[0].schema.names
    ]:
        raise InputError(f"{plain[0]} has no classes, and {first.source} has. Give files of the same labels.")
    images = list(dict.fromkeys(image for ballot in ballots for image in ballot))
    names = sorted({name for ballot in ballots for name in ballot.schema.names}, key=natural_key)
    for ballot in ballots:
        # A file that leaves out its empty rows votes against all that it does not list.
        if ballot.lists_every_image:
            require_same("images", ("the other files", images), (ballot.source, list(ballot)))
            if ballot.schema.table and ballot.schema.table.id_has_class:
                require_same("classes", ("the other files", names), (ballot.source, ballot.schema.names))
        ballot.add_classes(names)
    runs = {
        image: [
            format_runs(covered(layers, shares, threshold + ROUNDING))
            for layers in zip(*(ballot.edges(image) for ballot in ballots), strict=True)
        ]
        for image in images
    }
    suffixes = {image: suffix for ballot in reversed(ballots) for image, suffix in ballot.suffixes.items()}
    write_runs(path, runs, ballots[0].schema, suffixes, sample)
