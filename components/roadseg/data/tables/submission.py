"""A CSV of patches or run lengths, as ids and values."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from roadseg import storage
from roadseg.data.files.naming import IMAGE_SUFFIX
from roadseg.data.tables.ids import PATCH_ID
from roadseg.data.tables.sheet import ID_TITLES, Columns, plain, read_sheet
from roadseg.messages import require_same
from roadseg.paths import escaped
from roadseg.spreadsheets import as_cell, from_cell

Kind = Literal["patch", "run-length"]

HEADERS: dict[Kind, tuple[str, str]] = {
    "patch": ("id", "prediction"),
    "run-length": ("ImageId", "EncodedPixels"),
}
JOINED_TITLES = ("imagelabel", "imageidclassid", "imageclass")
"""Of a column that holds an image's id and a class."""
_RUN_COLUMNS = ("encodedpixels", "rle", "rlemask", "runs", "encoding", "pixels")
COLUMNS = Columns(
    {
        "id": (*ID_TITLES, *JOINED_TITLES),
        "prediction": (*_RUN_COLUMNS, "prediction", "predictions", "predicted", "label", "target", "mask"),
        "class": ("classid", "class", "classname", "categoryid", "category"),
    },
    required=("id", "prediction"),
    missing="an id column and a prediction column. Start it with 'id,prediction' for patches or "
    "'ImageId,EncodedPixels' for run lengths.",
)
_RUNS = Columns(
    {**COLUMNS.titles, "prediction": _RUN_COLUMNS, "class": (*COLUMNS.titles["class"], "label")},
    COLUMNS.required,
    COLUMNS.missing,
)


@dataclass(frozen=True)
class Table:
    source: str
    kind: Kind
    header: tuple[str, str]
    ids: list[str]
    values: list[str]
    class_title: str = ""
    classes: Sequence[str] = ()
    """Each row's class, if the file has a column for it."""

    @cached_property
    def has_several_classes(self) -> bool:
        return len(set(self.classes) - {""}) > 1

    @cached_property
    def keys(self) -> list[str]:
        """The rows' ids as they are compared, each with its class if it has one."""
        keys = id_keys(self.ids, self.kind)
        if not self.has_several_classes:
            return keys
        return [f"{key} (class {name})" for key, name in zip(keys, self.classes, strict=True)]


def read_table(uri: storage.Uri) -> Table:
    # Beside run lengths, a column called `label` holds the class.
    sheet = read_sheet(uri, _RUNS, COLUMNS)
    ids, values, titles = sheet["id"], sheet["prediction"], sheet.titles
    header = titles["id"], titles["prediction"]
    table = Table(str(uri), _kind(header[1], ids, values), header, ids, values)
    if "class" not in titles or table.kind == "patch":
        return table
    classes = [cell.removesuffix(".0") for cell in sheet["class"]]
    return replace(table, class_title=titles["class"], classes=classes)


def write_table(path: Path, kind: Kind, rows: Iterable[tuple[str, str]], sample: str | None) -> None:
    """Rows are ids and values. A sample submission sets the header, the order and the ids' spelling."""
    header = HEADERS[kind]
    cells: Iterable[tuple[str, str]] = ((as_cell(escaped(name)), value) for name, value in rows)
    if sample:
        template, written = read_table(sample), list(cells)
        values = dict(zip(id_keys([cell for cell, _ in written], kind), (v for _, v in written), strict=True))
        # A sample's values are placeholders, which say nothing of its kind.
        wanted = id_keys(template.ids, kind)
        require_same("ids", ("the predictions", list(values)), (sample, wanted))
        header = template.header
        cells = dict(zip(template.ids, (values[key] for key in wanted), strict=True)).items()
    _write(path, header, cells)


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Row by row, as a data frame of a large scene's patches would not fit in memory."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def _kind(title: str, ids: list[str], values: list[str]) -> Kind:
    """Competitions call either column `prediction`. A patch's label is one number; runs come in pairs."""
    if plain(title) in _RUN_COLUMNS:
        return "run-length"
    value = next(filter(None, values), None)
    is_patch = len(value.split()) == 1 if value else all(map(PATCH_ID.fullmatch, ids))
    return "patch" if is_patch else "run-length"


def id_keys(ids: Sequence[str], kind: Kind = "run-length") -> list[str]:
    """Ids as they are compared: without the suffix of an image's file."""
    keys = [from_cell(cell) if cell[0] == "'" else cell for cell in ids]
    if kind == "patch":
        return keys
    bare = [IMAGE_SUFFIX.sub("", key) for key in keys]
    # The suffix stays where it is all that tells two images apart.
    suffixed = Counter(stem for key, stem in set(zip(keys, bare, strict=True)) if key != stem)
    return [key if suffixed[stem] > 1 else stem for key, stem in zip(keys, bare, strict=True)]
