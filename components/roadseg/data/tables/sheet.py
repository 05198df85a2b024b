"""A CSV as columns of text, read in the forms that people and spreadsheets save."""

import csv
import io
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from roadseg import storage
from roadseg.errors import InputError

ID_TITLES = ("id", "imageid", "imgid", "img", "image", "imagename", "filename", "name")
_TITLE_ROWS = 50
_SPARE_COLUMNS = 64


@dataclass(frozen=True)
class Columns:
    """What a kind of CSV holds."""

    titles: Mapping[str, Collection[str]]
    """For each role, the titles that its column may have, in lower case and without punctuation."""
    required: Collection[str]
    """The first of them identifies a row."""
    missing: str
    """What to say of a file with no such header."""
    last_resorts: Collection[str] = ()
    """Titles that count only if no other column fits their role."""

    def places(self, uri: storage.Uri, titles: Sequence[str]) -> dict[str, int] | None:
        """Each role's column, in the file's order. None if these titles are not such a header."""
        found = {
            role: [place for place, title in enumerate(titles) if plain(title) in accepted]
            for role, accepted in self.titles.items()
        }
        if not all(found[role] for role in self.required):
            return None
        for role, places in found.items():
            places[:] = [at for at in places if plain(titles[at]) not in self.last_resorts] or places
            if len(places) > 1:
                named = " and ".join(titles[place].strip() for place in places)
                raise InputError(f"{uri} has several columns that could hold the {role}: {named}. Keep one.")
        return dict(sorted(((role, at[0]) for role, at in found.items() if at), key=lambda pair: pair[1]))


@dataclass(frozen=True)
class Sheet:
    source: str
    header: list[str]
    places: dict[str, int]
    cells: list[list[str]]
    """By column, without blank rows."""
    rows: list[int]
    """The rows' numbers, as a spreadsheet shows them."""

    def __getitem__(self, role: str) -> list[str]:
        """Empty cells, if the file has no such column."""
        return self.cells[self.places[role]] if role in self.places else [""] * len(self.rows)

    @property
    def titles(self) -> dict[str, str]:
        return {role: self.header[place] for role, place in self.places.items()}


def is_csv(uri: storage.Uri) -> bool:
    return str(uri).lower().endswith((".csv", ".tsv", ".txt"))


def plain(title: str) -> str:
    return re.sub(r"[\W_]", "", title).lower()


def read_lines(uri: storage.Uri) -> list[str]:
    try:
        text = storage.read_bytes(uri).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{uri} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")


def has_columns(uri: storage.Uri, columns: Columns) -> bool:
    return _find_header(uri, read_lines(uri), columns) is not None


def read_sheet(uri: storage.Uri, *forms: Columns) -> Sheet:
    """In the first of the forms that its header fits."""
    import pandas as pd

    lines = read_lines(uri)
    for columns in forms:
        if found := _find_header(uri, lines, columns):
            break
    else:
        raise InputError(f"{uri} has no header row that names {columns.missing}")
    first, delimiter, header, places = found
    lines = lines[first:]
    delimiters = [line.count(delimiter) for line in lines]
    try:
        # The header is read as a row, as pandas would take a longer first row's extra cells for an index.
        frame = pd.read_csv(
            io.StringIO("\n".join(lines)),
            sep=delimiter,
            header=None,
            names=range(min(max(delimiters) + 1, len(header) + _SPARE_COLUMNS)),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=delimiter != "\t",
        )
    except pd.errors.ParserError as error:
        raise InputError(f"{uri} is not valid CSV: {str(error).strip()}. Check its quotes.") from None
    needed = max(places[role] for role in columns.required)
    # pandas pads a short line, which would make a stray line or a cut-off one a row of empty cells.
    if len(frame) == len(lines) and min(delimiters) < needed:
        for line, count in zip(lines, delimiters, strict=True):
            if count < needed and line.strip(f'{delimiter} \t"'):
                raise InputError(
                    f"{uri}: the line '{line[:40]}' has fewer cells than the header. Remove it or, if its "
                    "last cells are empty, end it with their delimiters."
                )
    cells = [list(map(str.strip, frame[place].tolist()[1:])) for place in frame]
    sheet = Sheet(str(uri), header, places, cells, list(range(first + 2, first + len(frame) + 1)))
    return _without_blanks(sheet, next(iter(columns.required)))


def write_sheet(path: Path, header: Sequence[str], columns: Sequence[Sequence[object]]) -> None:
    import pandas as pd

    frame = pd.DataFrame(dict(enumerate(columns)), columns=range(len(header)))
    frame.to_csv(path, header=list(header), index=False, encoding="utf-8", lineterminator="\n")


def numbers(sheet: Sheet, role: str, kind: Callable[[float], bool] = lambda _: True) -> list[float | None]:
    """None for an empty cell. `kind` tells the numbers that the column may hold."""
    found: list[float | None] = []
    for row, cell in zip(sheet.rows, sheet[role], strict=True):
        # A comma is a decimal point, except where it might as well part thousands.
        is_number = re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d\d?)?", cell)
        ambiguous = re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell)
        found.append(float(cell.replace(",", ".")) if is_number and not ambiguous else None)
        if cell and ((value := found[-1]) is None or not kind(value)):
            raise InputError(
                f"{sheet.source}, row {row}: {sheet.titles[role]} cannot be '{cell[:30]}'. Correct it."
            )
    return found


def _find_header(
    uri: storage.Uri, lines: Sequence[str], columns: Columns
) -> tuple[int, str, list[str], dict[str, int]] | None:
    """The header's line, the delimiter, the titles and each role's column."""
    for number, line in enumerate(lines[:_TITLE_ROWS]):
        for delimiter in ",;\t|" if len(line) < csv.field_size_limit() else "":
            titles = next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != "\t"), [])
            if places := columns.places(uri, titles):
                return number, delimiter, [title.strip() for title in titles], places
    return None


def _without_blanks(sheet: Sheet, key: str) -> Sheet:
    """Spreadsheets add empty rows, and empty cells at a row's end."""
    width, ids = len(sheet.header), sheet[key]
    for extra in sheet.cells[width:]:
        if any(extra):
            raise InputError(
                f"{sheet.source}: the row of '{next(i for i, cell in zip(ids, extra, strict=True) if cell)}' "
                "has more cells than the header. Put quotes round a cell that holds the delimiter."
            )
    cells, rows = sheet.cells[:width], sheet.rows
    if not all(ids):
        for index in (index for index, cell in enumerate(ids) if not cell):
            if any(sheet[role][index] for role in sheet.places):
                raise InputError(
                    f"{sheet.source}: row {rows[index]} has a value but no {key}. Complete or remove it."
                )
        cells, rows = [list(compress(column, ids)) for column in cells], list(compress(rows, ids))
    return Sheet(sheet.source, sheet.header, sheet.places, cells, rows)
