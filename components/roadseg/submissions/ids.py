"""How images are named in a submission CSV."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from roadseg.errors import InputError
from roadseg.messages import some_of

PATCH_ID = re.compile(r"(.+)_([0-9]{1,9})_([0-9]{1,9})", re.DOTALL)
_FINAL_NUMBER = re.compile(r"[0-9]+\Z")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def image_id(name: str) -> str:
    """The number that ends the name, padded to three digits; without one, the name itself."""
    number = _FINAL_NUMBER.search(name)
    return number[0].lstrip("0").zfill(3) if number else name


def image_ids(names: Iterable[str]) -> dict[str, str]:
    """Names by id, in the CSV's order: numbered images by number, then the others as they came."""
    sharing = defaultdict(list)
    for name in names:
        sharing[image_id(name)].append(name)
    if clashes := [f"{' and '.join(same)} (id {key})" for key, same in sharing.items() if len(same) > 1]:
        raise InputError(
            f"These images would share an id in the submission CSV: {some_of(clashes, 50)}. The id is the "
            "number that ends a file's name: rename them so that each ends in its own number, or in none."
        )
    order = sorted(sharing, key=lambda key: (0, len(key), key) if key.isdecimal() else (1, 0, ""))
    return {key: sharing[key][0] for key in order}


def pair_by_id(names: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """For each name, the other name with its id, if there is one: test_7 for 007."""
    by_id = image_ids(others)
    return {name: by_id[image_id(name)] for name in names if image_id(name) in by_id}


def require_same(what: str, first: tuple[str, Sequence[str]], second: tuple[str, Sequence[str]]) -> None:
    """Given two sources, each with its names, refuse by naming what each one lacks."""
    gaps = []
    for (source, names), (_, others) in ((first, second), (second, first)):
        present = set(names)
        if lacking := [name for name in others if name not in present]:
            gaps.append(f"Missing from {source}: {some_of(lacking, 10)}.")
    if gaps:
        raise InputError(f"The {what} do not match. {' '.join(gaps)} Both must cover the same images.")


def as_cell(text: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell
