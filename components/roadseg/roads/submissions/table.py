"""A submission CSV as two columns of text, read in the forms that people and spreadsheets save."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from roadseg import storage
from roadseg.data.files.naming import IMAGE_SUFFIX
from roadseg.errors import InputError
from roadseg.messages import require_same
from roadseg.paths import escaped
from roadseg.roads.submissions.ids import PATCH_ID
from roadseg.spreadsheets import as_cell, from_cell

Kind = Literal["patch", "run-length"]

HEADERS: dict[Kind, tuple[str, str]] = {
    "patch": ("id", "prediction"),
    "run-length": ("ImageId", "EncodedPixels"),
}
_ID_COLUMNS = ("id", "imageid", "imgid", "img", "image", "imagename", "filename", "name")
_RUN_COLUMNS = ("encodedpixels", "rle", "rlemask", "runs", "encoding", "pixels")
_VALUE_COLUMNS = (*_RUN_COLUMNS, "prediction", "predictions", "predicted", "label", "target", "mask")
_CLASS_COLUMNS = ("classid", "class", "classname", "categoryid", "category")
_TITLE_ROWS = 50


@dataclass(frozen=True)
class Table:
    source: str
    kind: Kind
    header: tuple[str, str]
    ids: list[str]
    values: list[str]
    class_title: str = ""
    classes: Sequence[str] = ()
    """Each row's class, if the file has several."""

    @cached_property
    def keys(self) -> list[str]:
        """The rows' ids as they are compared, each with its class if it has one."""
        keys = _keys(self.ids, self.kind)
        if not self.classes:
            return keys
        return [f"{key} (class {name})" for key, name in zip(keys, self.classes, strict=True)]


def is_submission(uri: storage.Uri) -> bool:
    return str(uri).lower().endswith((".csv", ".tsv", ".txt"))


def read_table(uri: storage.Uri) -> Table:
    try:
        text = storage.read_bytes(uri).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{uri} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # One cell holds all of an image's runs.
    lines = io.StringIO(text, newline="")
    ids, values, classes = [], [], []
    try:
        delimiter, titles, id_column, value_column = _find_header(uri, lines)
        class_column = next((n for n, title in enumerate(titles) if _plain(title) in _CLASS_COLUMNS), None)
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True):
            if len(row) != len(titles):
                row = _fit_row(uri, row, len(titles), max(id_column, value_column) + 1)
            if cell := row[id_column].strip():
                ids.append(cell)
                values.append(row[value_column].strip())
                if class_column is not None:
                    classes.append(row[class_column].strip().removesuffix(".0"))
            elif row[value_column].strip():
                raise InputError(f"{uri}: row {len(ids) + 1} has a value but no id. Complete or remove it.")
    except csv.Error as error:
        raise InputError(f"{uri} is not valid CSV after row {len(ids)}: {error}. Check its quotes.") from None
    header = titles[id_column].strip(), titles[value_column].strip()
    table = Table(str(uri), _kind(header[1], ids, values), header, ids, values)
    if class_column is None or table.kind == "patch" or len(set(classes) - {""}) < 2:
        return table
    return replace(table, class_title=titles[class_column].strip(), classes=classes)


def write_table(path: Path, kind: Kind, rows: Iterable[tuple[str, str]], sample: str | None) -> None:
    """Rows are ids and values. A sample submission sets the header, the order and the ids' spelling."""
    header = HEADERS[kind]
    cells: Iterable[tuple[str, str]] = ((as_cell(escaped(name)), value) for name, value in rows)
    if sample:
        template, written = read_table(sample), list(cells)
        values = dict(zip(_keys([cell for cell, _ in written], kind), (v for _, v in written), strict=True))
        # A sample's values are placeholders, which say nothing of its kind.
        wanted = _keys(template.ids, kind)
        require_same("ids", ("the predictions", list(values)), (sample, wanted))
        header = template.header
        cells = dict(zip(template.ids, (values[key] for key in wanted), strict=True)).items()
    _write(path, header, cells)


def write_classes(path: Path, runs: Mapping[str, str], template: Table) -> None:
    """Write run lengths, given by `Table.keys`, in the columns and order of a file that has classes."""
    require_same("ids", ("the predictions", list(runs)), (template.source, template.keys))
    rows = {
        key: (as_cell(from_cell(cell)), as_cell(from_cell(name)), runs[key])
        for key, cell, name in zip(template.keys, template.ids, template.classes, strict=True)
    }
    _write(path, (template.header[0], template.class_title, template.header[1]), rows.values())


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def _kind(title: str, ids: list[str], values: list[str]) -> Kind:
    """Competitions call either column `prediction`. A patch's label is one number; runs come in pairs."""
    if _plain(title) in _RUN_COLUMNS:
        return "run-length"
    value = next(filter(None, values), None)
    is_patch = len(value.split()) == 1 if value else all(map(PATCH_ID.fullmatch, ids))
    return "patch" if is_patch else "run-length"


def _keys(ids: list[str], kind: Kind) -> list[str]:
    keys = [from_cell(cell) if cell[0] == "'" else cell for cell in ids]
    if kind == "patch":
        return keys
    bare = [IMAGE_SUFFIX.sub("", key) for key in keys]
    # The suffix stays where it is all that tells two images apart.
    suffixed = Counter(stem for key, stem in set(zip(keys, bare, strict=True)) if key != stem)
    return [key if suffixed[stem] > 1 else stem for key, stem in zip(keys, bare, strict=True)]


def _find_header(uri: storage.Uri, lines: io.StringIO) -> tuple[str, list[str], int, int]:
    """Read up to the header. It gives the delimiter, the titles, and the id's and the value's column."""
    for _, line in zip(range(_TITLE_ROWS), lines, strict=False):
        for delimiter in ",;\t|":
            titles = next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != "\t"), [])
            ids = [index for index, title in enumerate(titles) if _plain(title) in _ID_COLUMNS]
            values = [index for index, title in enumerate(titles) if _plain(title) in _VALUE_COLUMNS]
            if len(ids) == len(values) == 1:
                return delimiter, titles, ids[0], values[0]
            if ids and values:
                raise InputError(
                    f"{uri} has several columns that could hold the id or the prediction: {line.strip()}. "
                    "Keep one of each."
                )
    raise InputError(
        f"{uri} has no header row that names an id column and a prediction column. Start it with "
        "'id,prediction' for patches or 'ImageId,EncodedPixels' for run lengths."
    )


def _fit_row(uri: storage.Uri, row: list[str], width: int, needed: int) -> list[str]:
    """Spreadsheets add and drop empty cells at a row's end."""
    if len(row) < needed and any(cell.strip() for cell in row):
        raise InputError(
            f"{uri}: the line '{row[0][:40]}' has fewer cells than the header. Remove it or, for an image "
            "without road, end it with the delimiter."
        )
    if any(cell.strip() for cell in row[width:]):
        raise InputError(
            f"{uri}: the row of '{row[0]}' has more cells than the header. Put quotes round a cell "
            "that holds the delimiter."
        )
    return (row + [""] * width)[:width]


def _plain(title: str) -> str:
    return re.sub(r"[\W_]", "", title).lower()
