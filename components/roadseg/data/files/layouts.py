"""Tell images from labels by where they lie, in our own layout and those of public datasets.

images/ beside groundtruth/, masks/ or labels/   at any depth
sat/ beside map/, or train/ beside train_labels/ Massachusetts, from its authors or from Kaggle
1_sat.jpg beside 1_mask.png                      DeepGlobe
PS-RGB/ beside geojson_roads/                    SpaceNet
leftImg8bit/SPLIT/CITY beside gtFine/SPLIT/CITY  Cityscapes
images beside vector files
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from roadseg.data.files import naming
from roadseg.paths import without_suffix


class Origin(NamedTuple):
    credit: str
    has_unlabelled_images: bool = False


SPACENET = Origin("SpaceNet Partners (CC BY-SA 4.0); imagery by Maxar", has_unlabelled_images=True)
MASSACHUSETTS = Origin("Massachusetts Roads Dataset, Volodymyr Mnih (2013)")
DEEPGLOBE = Origin("DeepGlobe Road Extraction Challenge (Demir et al., 2018); imagery by DigitalGlobe")


class Collection(NamedTuple):
    """Images and the labels that lie with them. Each maps a file's path to the name that it is paired by."""

    folder: str
    images: dict[str, str]
    labels: dict[str, str]


def find_collections(rasters: Sequence[str], vectors: Sequence[str]) -> list[Collection]:
    """Files in none of the collections have no labels near them."""
    below: dict[str, list[str]] = defaultdict(list)
    for path in (*rasters, *vectors):
        for parent in PurePosixPath(path).parents:
            below[str(parent)].append(path)
    is_vector = set(vectors)
    collections = _cityscapes(rasters)
    taken = {path for path in rasters if naming.CITYSCAPES.search(path)} if collections else set()
    for images, labels in _paired_folders(list(below)):
        found = _within(images, [path for path in below[images] if path not in is_vector])
        if found and taken.isdisjoint(found):
            collections.append(Collection(images, found, _within(labels, below[labels])))
            taken.update(found, below[labels])
    # Beside folders of masks, a loose vector file is more likely an outline or an index than labels.
    loose_vectors = set() if collections else is_vector
    for folder in sorted(below, key=lambda name: -len(PurePosixPath(name).parts)):
        free = [path for path in below[folder] if path not in taken]
        own = [path for path in free if str(PurePosixPath(path).parent) == folder]
        masks = [path for path in own if path not in is_vector and naming.is_named_as_label(path)]
        lines = [path for path in own if path in loose_vectors]
        labels_here = set(masks)
        candidates = own if masks else free
        images_here = [path for path in candidates if path not in labels_here and path not in is_vector]
        if images_here and (masks or lines):
            collections.append(
                Collection(folder, _within(folder, images_here), _within(folder, masks or lines))
            )
            taken.update(images_here, masks, lines)
    return collections


def is_spare_rendering(path: str) -> bool:
    """Whether it shows labels that another file beside it holds, such as Cityscapes' `gtFine_color`."""
    return _cityscapes_role(path) not in (None, "leftImg8bit", "gtFine_labelIds")


def _cityscapes_role(path: str) -> str | None:
    return found[1] if (found := naming.CITYSCAPES.search(path)) else None


def _cityscapes(rasters: Sequence[str]) -> list[Collection]:
    """One for each split. The two downloads may lie in folders of their own, so files go by their names."""
    splits: dict[str, Collection] = {}
    for path in rasters:
        if (role := _cityscapes_role(path)) in ("leftImg8bit", "gtFine_labelIds"):
            split = PurePosixPath(path).parent.parent.name
            found = splits.setdefault(split, Collection(split, {}, {}))
            (found.images if role == "leftImg8bit" else found.labels)[path] = PurePosixPath(path).stem
    return [found for found in splits.values() if found.images and found.labels]


def origin_of(path: str) -> Origin | None:
    """The public dataset that an image's name shows it to be from."""
    stem = PurePosixPath(path).stem
    if naming.is_spacenet(path):
        return SPACENET
    if re.fullmatch(r"\d{8}_15", stem):
        return MASSACHUSETTS
    return DEEPGLOBE if re.fullmatch(r"\d+_sat", stem) else None


def _paired_folders(folders: Sequence[str]) -> Iterator[tuple[str, str]]:
    spelled = {folder.lower(): folder for folder in folders}
    for folder in folders:
        parent, name = posixpath.split(folder.lower())
        stem = name.removesuffix("_images")
        partners = [*naming.LABEL_FOLDERS] if name in naming.IMAGE_FOLDERS else []
        partners += [f"{stem}_{word}" for word in naming.LABEL_FOLDERS]
        found = [
            spelled[path] for partner in partners if (path := posixpath.join(parent, partner)) in spelled
        ]
        if found:
            yield folder, found[0]


def _within(folder: str, paths: Sequence[str]) -> dict[str, str]:
    return {path: without_suffix(posixpath.relpath(path, folder)) for path in paths}
