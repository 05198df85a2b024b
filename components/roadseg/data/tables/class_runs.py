"""A run-length CSV of overlapping labels, in either form.

Image_Label,EncodedPixels           12ee8b4.jpg_Flower,1 3     with a row for every image and class
ImageId,ClassId,EncodedPixels       12ee8b4.jpg,2,1 3          often without the empty rows
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.schema import LabelClass, LabelSchema, TableForm
from roadseg.data.files.naming import IMAGE_SUFFIX, SUFFIX_PATTERN, natural_key
from roadseg.data.tables.run_length import Edges, RunMask, is_empty, parse_runs, run_mask
from roadseg.data.tables.sheet import plain
from roadseg.data.tables.submission import JOINED_TITLES, Table, id_keys
from roadseg.errors import InputError
from roadseg.geo.grid import Grid
from roadseg.messages import some_of
from roadseg.spreadsheets import from_cell

MAX_CLASSES = 32
ONLY_CLASS = "object"
_AFTER_SUFFIX = re.compile(rf"(.+?{SUFFIX_PATTERN})_(.+)", re.IGNORECASE)


def has_classes(table: Table) -> bool:
    """One class alone may as well be roads."""
    listed = bool(table.class_title) and len(set(table.classes) - {""}) != 1
    return table.kind == "run-length" and (listed or id_has_class(table))


def id_has_class(table: Table) -> bool:
    if table.class_title:
        return False
    return plain(table.header[0]) in JOINED_TITLES or (
        bool(table.ids) and all(map(_AFTER_SUFFIX.fullmatch, table.ids))
    )


def split_ids(table: Table) -> tuple[list[str], list[str]]:
    """Each row's image and class."""
    if not id_has_class(table):
        return table.ids, [from_cell(name) for name in table.classes] or [ONLY_CLASS] * len(table.ids)
    if all(found := [_AFTER_SUFFIX.fullmatch(cell) for cell in table.ids]):
        return [parts[1] for parts in found if parts], [parts[2] for parts in found if parts]
    if bare := [cell for cell in table.ids if "_" not in cell.strip("_")]:
        raise InputError(
            f"{table.source}: '{bare[0]}' names no class. Write IMAGE_CLASS, as in a.jpg_Flower."
        )
    # Both parts may hold underscores. The right cut is the one that gives every image every class.
    pieces = [cell.split("_") for cell in table.ids]
    readings = [
        (["_".join(own[:cut]) for own in pieces], ["_".join(own[cut:]) for own in pieces])
        for cut in (-1, *range(min(map(len, pieces)) - 1, 0, -1))
    ]
    whole = (one for one in readings if len(set(one[0])) * len(set(one[1])) == len(set(table.ids)))
    return next(whole, readings[0])


class ClassRuns(Mapping[str, list[Edges]]):
    """Each image's runs by class. They are parsed on demand, as numbers take more room than their text."""

    def __init__(self, table: Table, known: LabelSchema | None = None) -> None:
        """`known` gives the classes, of which this file may have only some."""
        self.source = table.source
        if table.kind != "run-length" or not (table.ids or table.class_title):
            raise InputError(
                f"{table.source} holds no run lengths. Give rows of Image_Label,EncodedPixels or of "
                "ImageId,ClassId,EncodedPixels."
            )
        images, classes = split_ids(table)
        self.lists_every_image = id_has_class(table) or any(map(is_empty, table.values))
        self._rows: dict[str, dict[str, list[str]]] = {}
        for image, name, text in zip(id_keys(images), classes, table.values, strict=True):
            own = self._rows.setdefault(image, defaultdict(list))
            if name:
                own[name].append(text)
            elif not is_empty(text):
                raise InputError(f"{table.source}: a row of {image} has runs but no class. Give it one.")
        self.suffixes = {
            key: from_cell(cell).removeprefix(key) for key, cell in zip(id_keys(images), images, strict=True)
        }
        names = sorted({name for own in self._rows.values() for name in own}, key=natural_key)
        self._check(names, known, complete=id_has_class(table))
        titles = {"id": table.header[0], "class": table.class_title, "runs": table.header[1]}
        form = TableForm(
            titles={role: title for role, title in titles.items() if title},
            id_has_suffix=bool(images and IMAGE_SUFFIX.search(images[0])),
            id_has_class=id_has_class(table),
        )
        self.schema = LabelSchema(
            kind="overlapping",
            classes=known.classes if known else tuple(LabelClass(name=name) for name in names),
            table=form,
            reading=f"run lengths of {', '.join(names)}",
        )

    def __getitem__(self, image: str) -> list[Edges]:
        own = self._rows[image]
        return [parse_runs(self.source, f"{image} ({name})", own.get(name, [])) for name in self.schema.names]

    def __contains__(self, image: object) -> bool:
        return image in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def add_classes(self, names: Iterable[str]) -> None:
        ordered = sorted({*names, *self.schema.names}, key=natural_key)
        self.schema = self.schema.model_copy(update={"classes": tuple(LabelClass(name=n) for n in ordered)})

    def edges(self, image: str) -> list[Edges]:
        """An image with no row is empty."""
        return self.get(image) or [np.empty(0, np.int64)] * len(self.schema.classes)

    def masks(self, image: str, grid: Grid | None) -> "ClassMasks":
        return ClassMasks([run_mask(self.source, image, edges, grid) for edges in self.edges(image)])

    def _check(self, names: list[str], known: LabelSchema | None, complete: bool) -> None:
        if len(names) > MAX_CLASSES:
            raise InputError(
                f"{self.source} has {len(names):,} classes ({some_of(names)}). The limit is {MAX_CLASSES}."
            )
        if known and (others := [name for name in names if name not in known.names]):
            raise InputError(
                f"{self.source} has the class {others[0]}, which is none of {', '.join(known.names)}. "
                "Give labels of the same classes."
            )
        for image, own in self._rows.items() if complete else ():
            if lacking := [name for name in names if name not in own]:
                raise InputError(
                    f"{self.source} has no row for {image} and {lacking[0]}. It may be cut off, or a class "
                    "misspelt: this form has a row for every image and class."
                )


@dataclass(frozen=True)
class ClassMasks:
    """Runs, read as a mask with a channel for each class."""

    layers: Sequence[RunMask]

    @property
    def grid(self) -> Grid:
        return self.layers[0].grid

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        return np.dstack([layer.read(top, left, height, width)[0] for layer in self.layers]), None
