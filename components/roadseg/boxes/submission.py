"""Write boxes as a CSV in the form of the labels', in whole pixels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from roadseg.artifacts.predictions import Box, Predictions
from roadseg.data.tables.boxes import COLUMNS, SIDES
from roadseg.data.tables.ids import pair_with_sample, spelled_id
from roadseg.data.tables.sheet import Sheet, plain, read_sheet, write_sheet
from roadseg.data.tables.submission import id_keys
from roadseg.errors import InputError

# A test CSV may leave out its empty cells, or have no columns for them.
_SAMPLE = replace(COLUMNS, required=("id",), missing="the images, such as image_name.")


def write_boxes(path: Path, predictions: Predictions, sample: str | None) -> None:
    """A sample submission is filled in, and keeps its order and its other columns."""
    form = predictions.labels.table
    assert form
    if sample:
        sheet, names = read_sample(sample, predictions.names)
        header, places, columns = list(sheet.header), dict(sheet.places), list[Sequence[object]](sheet.cells)
    else:
        names = list(predictions.names)
        header, places = list(form.titles.values()), {role: place for place, role in enumerate(form.titles)}
        columns = [[spelled_id(name, predictions.suffixes.get(name, ""), form) for name in names]] * len(
            header
        )
    boxes = [_whole(predictions.boxes[name]) for name in names]
    for role, title in form.titles.items():
        if role not in places:
            places[role] = len(header)
            header.append(title)
            columns.append(())
        if role in SIDES:
            columns[places[role]] = [box[SIDES.index(role)] for box in boxes]
    write_sheet(path, header, columns)


def read_sample(sample: str, names: Sequence[str]) -> tuple[Sheet, list[str]]:
    """With the image that each row means."""
    sheet = read_sheet(sample, _SAMPLE)
    if {"x", "y"} <= set(map(plain, sheet.header)):
        raise InputError(
            f"{sample} has the columns x and y, which may mean a corner or a centre. Give x1, y1, x2 and y2."
        )
    return sheet, pair_with_sample(names, id_keys(sheet["id"]), sample)


def _whole(box: Box) -> tuple[int, int, int, int]:
    """At least one pixel each way, so that the file can be read again."""
    x2, y2 = max(round(box.x2), 1), max(round(box.y2), 1)
    return min(round(box.x1), x2 - 1), min(round(box.y1), y2 - 1), x2, y2
