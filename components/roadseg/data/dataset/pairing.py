"""Pair the images in a user's folder, zip or file with their labels, by name and never by order."""

import logging
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from roadseg import storage
from roadseg.artifacts.schema import LabelSchema
from roadseg.data.dataset.findings import Findings
from roadseg.data.files import listing, naming
from roadseg.data.files.layouts import Collection, find_collections, is_spare_rendering, origin_of
from roadseg.data.labels.label_set import LabelSet
from roadseg.data.labels.reading import Labels
from roadseg.data.labels.tables import TableLabels, table_labels
from roadseg.data.tables.sheet import is_csv
from roadseg.errors import InputError
from roadseg.messages import some_of
from roadseg.paths import suffix_of, without_suffix
from roadseg.settings.data import DataSettings

ARCHIVE_SUFFIXES = {".zip", ".tar", ".gz", ".tgz", ".7z", ".rar"}
TEST_FOLDERS = {"test", "testing", "test_images"}

log = logging.getLogger(__name__)


class Pair(NamedTuple):
    name: str
    """The image's name in the dataset."""
    image: str
    labels: Labels
    key: str
    """The image's name among the labels."""


def find_pairs(
    root: str, given: Labels | None, settings: DataSettings, known: LabelSchema, findings: Findings
) -> list[Pair]:
    """`root` is local. The labels are `given`, or else lie with the images and mean what `known` says."""
    folder, paths = listing.list_contents(root)
    rasters, vectors = listing.split_by_kind(paths)
    rasters = [path for path in rasters if not is_spare_rendering(path)]
    if given is None and known.table:
        given = table_labels(_only_table(folder, paths), settings, known)
    if isinstance(given, TableLabels) and rasters:
        return _named(folder, list(_match_rows(rasters, given, folder, findings)), findings)
    collections = find_collections(rasters, vectors)
    if given is None:
        kept = _without_test_sets(collections, findings)
        uris = (storage.join(folder, path) for found in kept for path in found.labels)
        whole_set = LabelSet(uris, settings, known)
        groups = [(found.images, _labels_of(found, folder, whole_set, findings)) for found in kept]
        placed = {path for found in collections for path in (*found.images, *found.labels)}
        for path in set(rasters) - placed:
            findings.left_out["no labels lie with it"].append(path)
    else:
        own = {posixpath.relpath(uri, folder) for uri in given.files.values()}
        masks = own | {path for found in collections for path in found.labels}
        images = [path for path in rasters if path not in masks]
        # One image that is given with one mask needs no name in common.
        keys = given.names if given.names and len(images) == len(given.names) == 1 else None
        groups = [(dict(zip(images, keys or naming.short_names(images), strict=True)), given)]
    if not any(images for images, _ in groups):
        raise InputError(_explain_nothing(root, paths, rasters))
    matched = [match for images, labels in groups for match in _match(images, labels, folder, findings)]
    return _named(folder, matched, findings)


def _named(folder: str, matched: Sequence[tuple[str, Labels, str]], findings: Findings) -> list[Pair]:
    names = naming.short_names([path for path, _, _ in matched])
    pairs = [
        Pair(name, storage.join(folder, path), labels, key)
        for name, (path, labels, key) in zip(names, matched, strict=True)
    ]
    findings.problems += listing.name_clashes([listing.ImageFile(pair.name, pair.image) for pair in pairs])
    return sorted(pairs, key=lambda pair: naming.natural_key(pair.name))


def _without_test_sets(collections: list[Collection], findings: Findings) -> list[Collection]:
    """A download's own test set is not trained on, or scores on it would mean nothing."""
    kept = [found for found in collections if not _is_in_test_folder(found.folder)]
    for found in collections if kept else ():
        if found not in kept:
            findings.left_out["in a test folder"] += found.images
    return kept or collections


def _labels_of(found: Collection, folder: str, whole_set: LabelSet, findings: Findings) -> Labels:
    files = [listing.ImageFile(name, storage.join(folder, path)) for path, name in found.labels.items()]
    findings.problems += listing.name_clashes(files)
    return Labels(dict(files), whole_set)


def _match(
    images: dict[str, str], labels: Labels, folder: str, findings: Findings
) -> Iterator[tuple[str, Labels, str]]:
    users: dict[str, list[str]] = {name: [] for name in labels.files}
    # A lone mask that bears one image's name is that image's, and the others' masks are missing.
    by_place = (
        labels.names is None
        or len(users) > 1
        or not any(labels.name_for(key, by_place=False) for key in images.values())
    )
    for path, key in images.items():
        with findings.noting_problems():
            name = labels.name_for(key, by_place=by_place)
            if name is not None:
                users[name].append(path)
                yield path, labels, key
            elif (origin := origin_of(path)) and origin.has_unlabelled_images:
                findings.left_out["published without labels"].append(path)
            else:
                raise InputError(
                    f"{storage.join(folder, path)} has no mask. Add one of that name, or remove the image."
                )
    for name, paths in users.items():
        if not paths and naming.is_spacenet(labels.files[name]):
            findings.left_out["published without an image"].append(posixpath.basename(labels.files[name]))
        elif not paths:
            findings.problems.append(
                f"{labels.files[name]} has no image. Add one of the same name, or remove these labels."
            )
        elif len(users) > 1 and len({naming.folded(images[path]) for path in paths}) > 1:
            findings.problems.append(
                f"{labels.files[name]} matches several images ({', '.join(paths)}). Give each its own mask."
            )


def _only_table(folder: str, paths: Sequence[str]) -> str:
    if len(tables := list(filter(is_csv, paths))) != 1:
        raise InputError(
            f"{folder} holds {len(tables)} CSVs. Put one with its images, like that of --labels."
        )
    return storage.join(folder, tables[0])


def _match_rows(
    images: Sequence[str], labels: TableLabels, folder: str, findings: Findings
) -> Iterator[tuple[str, Labels, str]]:
    """A download often holds its test images too, and those have no rows."""
    users: dict[str, list[str]] = defaultdict(list)
    unlisted: list[str] = []
    for path in images:
        key = labels.name_for(path) or labels.name_for(without_suffix(path))
        (unlisted if key is None else users[key]).append(path)
    for key, paths in users.items():
        # Downloads number their test images from the start again.
        own = [path for path in paths if f"/{without_suffix(path)}".endswith(f"/{key}")] or paths
        own = [path for path in own if not _is_in_test_folder(posixpath.dirname(path))] or own
        if len(own) > 1:
            findings.problems.append(
                f"{key} in {labels.source} matches several images ({', '.join(own)}). Give their folder."
            )
        findings.left_out["has no row in the labels"] += [path for path in paths if path not in own]
        paths[:] = own[:1]
        yield own[0], labels, key
    if lacking := [key for key in labels.files if key not in users]:
        findings.problems.append(
            f"{folder} has no image for these rows of {labels.source}: {some_of(lacking, 10)}. Add the "
            "images, or remove the rows."
        )
    labelled_folders = {posixpath.dirname(paths[0]) for paths in users.values()}
    if not labels.lists_every_image:
        log.info(
            "%s has rows for %d images. The others beside them have empty labels", labels.source, len(users)
        )
    for path in unlisted:
        if not labels.lists_every_image and posixpath.dirname(path) in labelled_folders:
            yield path, labels, path
        else:
            findings.left_out["has no row in the labels"].append(path)


def _is_in_test_folder(folder: str) -> bool:
    return not TEST_FOLDERS.isdisjoint(PurePosixPath(folder.lower()).parts)


def _explain_nothing(root: str, paths: Sequence[str], rasters: Sequence[str]) -> str:
    if not rasters and (packed := [path for path in paths if suffix_of(path) in ARCHIVE_SUFFIXES]):
        return f"{root} holds no images that are unpacked. Unpack {packed[0]} and give its folder."
    if not rasters:
        return f"{root} holds no images. Give a folder or zip with images/ beside masks/."
    if tables := list(filter(is_csv, paths)):
        return (
            f"{root} has no masks for its images. If {tables[0]} holds their labels, name it with --labels."
        )
    return (
        f"{root} has no labels for its images, such as {rasters[0]}. Put them in groundtruth/, masks/ or "
        "labels/ beside images/, or name them with --labels."
    )
