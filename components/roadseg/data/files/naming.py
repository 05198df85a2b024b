"""How file and folder names tell images from labels, and which belong together."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from roadseg.paths import portable, without_suffix

IMAGE_FOLDERS = ("images", "image", "imgs", "img", "sat", "ps-rgb", "rgb-pansharpen")
LABEL_FOLDERS = (
    *("groundtruth", "ground_truth", "masks", "mask", "labels", "label", "gt", "annotations", "map"),
    *("geojson_roads", "geojson_roads_speed", "geojson"),
)
VECTOR_SUFFIXES = {".geojson", ".gpkg", ".shp"}
SUFFIX_PATTERN = r"\.(?:png|jpe?g|tiff?|bmp|webp|gif|jfif|jp2)"
IMAGE_SUFFIX = re.compile(rf"{SUFFIX_PATTERN}\Z", re.IGNORECASE)
"""Converters leave it in a name, as in a.tif.png, and some competitions keep it in their ids."""
_LABEL_WORDS = "mask|labels?|gt|groundtruth"
_ROLE = re.compile(
    rf"^(?:{_LABEL_WORDS}|sat|image|img)[_ -]"
    rf"|[_ .-](?:{_LABEL_WORDS}|sat|image|img|roads|leftimg8bit|gtfine_labelids)$"
)
CITYSCAPES = re.compile(r"_(leftImg8bit|gtFine_[A-Za-z]+)\.\w+$")
"""Beside an image's `gtFine_labelIds` lie other renderings of its labels."""
_LABEL_ENDING = re.compile(rf"[_ .-](?:{_LABEL_WORDS})$", re.IGNORECASE)
# SpaceNet puts the product's name (PS-RGB, geojson_roads, ...) before or amid the area and the chip.
_SPACENET = re.compile(r"(aoi_\d+)_.*?((?:img|chip)\d+)$")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts test_2 before test_10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def folded(name: str) -> str:
    """The same for names that differ in case, or in how macOS and Windows spell accents."""
    return unicodedata.normalize("NFC", name).casefold()


def short_names(paths: Sequence[str]) -> list[str]:
    """Each file's stem or, where files share a stem, its path without the suffix."""
    stems = [PurePosixPath(path).stem for path in paths]
    counts = Counter(map(folded, stems))
    names = [s if counts[folded(s)] == 1 else without_suffix(p) for s, p in zip(stems, paths, strict=True)]
    return [portable(name) for name in names]


def is_named_as_label(path: str) -> bool:
    return bool(_LABEL_ENDING.search(PurePosixPath(path).stem))


def is_spacenet(path: str) -> bool:
    return bool(_SPACENET.search(folded(PurePosixPath(path).stem)))


class NameIndex:
    """Finds the labels of an image: by its whole name, or else with words such as `_sat` left out."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names: dict[tuple[int, str], list[str]] = {}
        for name in names:
            for key in enumerate(_spellings(name)):
                self._names.setdefault(key, []).append(name)

    def find(self, name: str) -> list[str]:
        return next((self._names[key] for key in enumerate(_spellings(name)) if key in self._names), [])


def _spellings(name: str) -> list[str]:
    """From the most exact to the least."""
    folder, _, stem = folded(portable(name)).rpartition("/")
    spacenet = _SPACENET.search(stem)
    bare = "_".join(spacenet.groups()) if spacenet else _ROLE.sub("", IMAGE_SUFFIX.sub("", stem))
    place = "/".join(part for part in folder.split("/") if part not in (*IMAGE_FOLDERS, *LABEL_FOLDERS))
    return [f"{folder}/{stem}", f"{place}/{stem}", f"{place}/{bare}", bare]


def is_extract(uri: str | Path) -> bool:
    """Whether this names a file in one of OpenStreetMap's own formats."""
    return str(uri).lower().endswith((".pbf", ".osm", ".osm.gz", ".osm.bz2"))


def is_road_file(uri: str | Path) -> bool:
    return is_extract(uri) or str(uri).lower().endswith((*VECTOR_SUFFIXES, ".json"))
