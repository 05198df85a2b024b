"""How images are named in a submission CSV."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq

from roadseg.artifacts.schema import TableForm
from roadseg.data.files.naming import folded
from roadseg.errors import InputError
from roadseg.messages import require_same, some_of
from roadseg.paths import escaped, portable
from roadseg.spreadsheets import as_cell

PATCH_ID = re.compile(r"(.+)_([0-9]{1,9})_([0-9]{1,9})", re.DOTALL)
_FINAL_NUMBER = re.compile(r"[0-9]+\Z")


def image_id(name: str) -> str:
    """The number that ends the name, padded to three digits; without one, the name itself."""
    number = _FINAL_NUMBER.search(name)
    return number[0].lstrip("0").zfill(3) if number else name


def submission_ids(names: Sequence[str]) -> dict[str, str]:
    """Names by id, in the CSV's order. If two names end in one number, every image's id is its whole name."""
    return {name: name for name in names} if _clashes(names) else image_ids(names)


def whole_name_warning(names: Sequence[str]) -> str | None:
    if not (clashes := _clashes(names)):
        return None
    return (
        f"The CSV names every image in full, as these end in the same number: {clashes}. For numbers as ids, "
        "rename the images so that each ends in its own."
    )


def image_ids(names: Iterable[str]) -> dict[str, str]:
    """Names by the course's id: numbered images by number, then the others as they came."""
    names = list(names)
    if clashes := _clashes(names):
        raise InputError(
            f"These images end in the same number, by which they are to be paired: {clashes}. "
            "Rename them so that each ends in its own number, or give both sides the same names."
        )
    by_id = {image_id(name): name for name in names}
    order = sorted(by_id, key=lambda key: (0, len(key), key) if key.isdecimal() else (1, 0, ""))
    return {key: by_id[key] for key in order}


def _clashes(names: Iterable[str]) -> str:
    """A list, for a message, of the names that share an id. Empty if none do."""
    sharing = defaultdict(list)
    for name in names:
        sharing[image_id(name)].append(name)
    clashes = [f"{' and '.join(same)} (id {key})" for key, same in sharing.items() if len(same) > 1]
    return some_of(clashes, 50) if clashes else ""


def pair_by_id(names: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """For each name, the other name with its id, if there is one: test_7 for 007."""
    by_id = image_ids(others)
    return {name: by_id[image_id(name)] for name in names if image_id(name) in by_id}


def spelled_id(name: str, suffix: str, form: TableForm) -> str:
    """An image's id in the spelling of the labels' CSV."""
    return as_cell(escaped(name) + (suffix if form.id_has_suffix else ""))


def pair_with_sample(names: Sequence[str], keys: Sequence[str], sample: str) -> list[str]:
    """The image that each of a sample submission's ids means. An id may lead through folders."""
    index = PathIndex(names, "The folder of test images")
    found = [index.find(key) or key for key in keys]
    require_same("ids", ("the test images", names), (sample, list(dict.fromkeys(found))))
    return found


class PathIndex:
    """Finds the path that shares the longest end with another, folder by folder."""

    def __init__(self, paths: Iterable[str], source: str) -> None:
        self._source = source
        self._by_stem = defaultdict(list)
        for path in paths:
            self._by_stem[_parts(path)[0]].append(path)

    def find(self, wanted: str) -> str | None:
        parts = _parts(wanted)
        shared = {
            path: len(list(takewhile(bool, map(eq, parts, _parts(path)))))
            for path in self._by_stem.get(parts[0], ())
        }
        best = [path for path, count in shared.items() if count == max(shared.values())]
        if len(best) > 1:
            raise InputError(
                f"{self._source} has {' and '.join(best)}, either of which could be {wanted}. Keep one."
            )
        return best[0] if best else None


def _parts(path: str) -> list[str]:
    """From the file's name back to the first folder. A CSV from Windows parts them with backslashes."""
    return folded(portable(path.replace("\\", "/"))).split("/")[::-1]
