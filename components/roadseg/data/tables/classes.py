"""The table of exclusive classes that `--classes` names."""

import re
from collections import defaultdict
from dataclasses import replace

from roadseg import storage
from roadseg.artifacts.schema import LabelClass, LabelSchema
from roadseg.data.tables.sheet import Columns, Sheet, numbers, read_sheet
from roadseg.errors import InputError

MAX_CLASSES = 254
MAX_ID = 65535
_NOT_TRAINED = (255, -1)
_TRUE, _FALSE = ("true", "yes", "y", "1", "1.0", "x"), ("false", "no", "n", "0", "0.0", "")
COLUMNS = Columns(
    {
        "name": ("name", "class", "classname", "label"),
        "id": ("id", "classid", "labelid", "value"),
        "color": ("color", "colour", "rgb", "hex"),
        **{channel: (channel, channel[0]) for channel in ("red", "green", "blue")},
        "trainId": ("trainid",),
        "category": ("category",),
        "ignoreInEval": ("ignoreineval", "ignore", "ignored"),
        "weight": ("weight",),
    },
    required=("name",),
    missing="the classes. Start it with 'name,id' or 'name,color'.",
)
# A title line of one word must not pass for the header.
_FORMS = [replace(COLUMNS, required=("name", role)) for role in ("id", "color", "red")]


def read_classes(uri: storage.Uri) -> LabelSchema:
    sheet = read_sheet(uri, *_FORMS)
    names = sheet["name"]
    ids = numbers(sheet, "id", lambda value: value.is_integer() and -1 <= value <= MAX_ID)
    train_ids = numbers(sheet, "trainId", float.is_integer)
    weights = numbers(sheet, "weight", lambda value: value >= 0)
    values: list[tuple[int | str, ...]] = [
        (() if number is None else (int(number),)) + ((colour,) if colour else ())
        for number, colour in zip(ids, _colours(sheet), strict=True)
    ]
    _check_rows(sheet, ids, values)
    ignored, learnt = [], defaultdict(list)
    for index, (flag, train_id) in enumerate(zip(_flags(sheet), train_ids, strict=True)):
        if flag or train_id in _NOT_TRAINED:
            ignored.append(index)
        else:  # Rows that share a trainId are one class.
            learnt[(1, index) if train_id is None else (0, train_id)].append(index)
    if not 2 <= len(learnt) <= MAX_CLASSES:
        raise InputError(
            f"{uri} has {len(learnt):,} class(es) that are not ignored. Give 2 to {MAX_CLASSES}, with the "
            "background as one of them."
        )
    classes = tuple(
        LabelClass(
            name=names[first],
            values=tuple(dict.fromkeys(value for index in (first, *others) for value in values[index])),
            other_names=tuple(names[index] for index in others),
            category=sheet["category"][first],
            weight=1 if (weight := weights[first]) is None else weight,
        )
        for _, (first, *others) in sorted(learnt.items())
    )
    if not any(label.weight for label in classes):
        raise InputError(f"{uri} gives every class the weight 0. Give weights above 0, or none.")
    return LabelSchema(
        kind="classes",
        classes=classes,
        ignored_values=tuple(dict.fromkeys(value for index in ignored for value in values[index])),
        ignored_names=tuple(names[index] for index in ignored),
    )


def _colours(sheet: Sheet) -> list[str]:
    apart = (
        " ".join(parts).strip() for parts in zip(sheet["red"], sheet["green"], sheet["blue"], strict=True)
    )
    colours = []
    for row, whole, joined in zip(sheet.rows, sheet["color"], apart, strict=True):
        cell = whole or joined
        digits = re.fullmatch(r"(?:#|0x)?([0-9a-f]{6})", cell.lower())
        levels = re.fullmatch(r"(?:rgb)?[(\[ ]*(\d{1,3})[,; ]+(\d{1,3})[,; ]+(\d{1,3})[)\] ]*", cell.lower())
        if levels and max(map(int, levels.groups())) <= 255:
            colours.append(f"#{bytes(map(int, levels.groups())).hex()}")
        elif digits or not cell:
            colours.append(f"#{digits[1]}" if digits else "")
        else:
            raise InputError(
                f"{sheet.source}, row {row}: '{cell[:30]}' is not a colour. Write #804080 or (128, 64, 128)."
            )
    return colours


def _flags(sheet: Sheet) -> list[bool]:
    for row, cell in zip(sheet.rows, sheet["ignoreInEval"], strict=True):
        if cell.lower() not in (*_TRUE, *_FALSE):
            title = sheet.titles["ignoreInEval"]
            raise InputError(
                f"{sheet.source}, row {row}: {title} cannot be '{cell[:30]}'. Write true or false."
            )
    return [cell.lower() in _TRUE for cell in sheet["ignoreInEval"]]


def _check_rows(sheet: Sheet, ids: list[float | None], values: list[tuple[int | str, ...]]) -> None:
    first: dict[object, int] = {}
    for row, name, number, own in zip(sheet.rows, sheet["name"], ids, values, strict=True):
        if not own:
            raise InputError(
                f"{sheet.source}, row {row}: {name} has neither an id nor a colour. Give it one."
            )
        for what, key in (("name", name.casefold()), ("id", number)):
            if key is not None and first.setdefault(key, row) != row:
                raise InputError(
                    f"{sheet.source}: rows {first[key]} and {row} have the same {what}. Give each its own; "
                    "rows with one trainId are learnt as one class."
                )
