"""How images are named in a submission CSV."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from roadseg.errors import InputError
from roadseg.messages import some_of

PATCH_ID = re.compile(r"(.+)_([0-9]{1,9})_([0-9]{1,9})", re.DOTALL)
_FINAL_NUMBER = re.compile(r"[0-9]+\Z")


def image_id(name: str) -> str:
    """The number that ends the name, padded to three digits; without one, the name itself."""
    number = _FINAL_NUMBER.search(name)
    return number[0].lstrip("0").zfill(3) if number else name


def submission_ids(names: Sequence[str]) -> dict[str, str]:
    """Names by id, in the CSV's order. If two names end in one number, every image's id is its whole name."""
    if len(set(map(image_id, names))) < len(names):
        return {name: name for name in names}
    return image_ids(names)


def image_ids(names: Iterable[str]) -> dict[str, str]:
    """Names by the course's id: numbered images by number, then the others as they came."""
    sharing = defaultdict(list)
    for name in names:
        sharing[image_id(name)].append(name)
    if clashes := [f"{' and '.join(same)} (id {key})" for key, same in sharing.items() if len(same) > 1]:
        raise InputError(
            f"These images end in the same number, by which they are to be paired: {some_of(clashes, 50)}. "
            "Rename them so that each ends in its own number, or give both sides the same names."
        )
    order = sorted(sharing, key=lambda key: (0, len(key), key) if key.isdecimal() else (1, 0, ""))
    return {key: sharing[key][0] for key in order}


def pair_by_id(names: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """For each name, the other name with its id, if there is one: test_7 for 007."""
    by_id = image_ids(others)
    return {name: by_id[image_id(name)] for name in names if image_id(name) in by_id}
