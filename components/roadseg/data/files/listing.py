"""Find the images in a file, zip or folder."""

import logging
import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import NamedTuple

from roadseg import storage
from roadseg.artifacts.images import ImagesManifest
from roadseg.artifacts.manifest import kind_of
from roadseg.data.files import naming
from roadseg.data.files.archives import is_junk, unpacked
from roadseg.data.files.layouts import find_collections, is_spare_rendering
from roadseg.errors import InputError
from roadseg.geo.mosaics import mosaic_tiles, read_mosaic
from roadseg.geo.opening import RASTER_SUFFIXES
from roadseg.paths import portable, suffix_of

log = logging.getLogger(__name__)

# Listed with the images, so that they are refused by name and never passed over.
UNREADABLE_SUFFIXES = {
    ".heic",
    ".heif",
    ".avif",
    ".jxl",
    ".ecw",
    ".sid",
    ".ntf",
    ".psd",
    ".dng",
    ".ppm",
    ".pgm",
}
IMAGE_SUFFIXES = RASTER_SUFFIXES | UNREADABLE_SUFFIXES


class ImageFile(NamedTuple):
    name: str
    uri: str


@contextmanager
def find_images(uri: storage.Uri, *, problems: list[str] | None = None) -> Iterator[list[ImageFile]]:
    """In natural order. Masks that lie beside their images are left out. Only a zip is downloaded.

    Images that share a name are refused, or added to `problems` if that is given.
    """
    with unpacked(uri, download=False) as root:
        if _is_artifact(root):
            listed = ImagesManifest.read(root).images.items()
            yield [
                ImageFile(portable(n), p if storage.is_remote(p) else storage.join(root, p))
                for n, p in listed
            ]
            return
        folder, paths = list_contents(root)
        images, _ = split_by_kind(paths)
        labels = _masks_among(images)
        if labels:
            log.info("Leaving out %d masks that lie beside the images in %s", len(labels), uri)
        files = name_files(folder, [path for path in images if path not in labels])
        if not files:
            raise InputError(f"{uri} holds no images. Give PNG, JPEG or GeoTIFF files.")
        if problems is not None:
            problems += name_clashes(files)
        elif clashes := name_clashes(files):
            raise InputError("\n".join(clashes))
        yield files


def image_credits(uri: storage.Uri) -> tuple[str, ...]:
    """The credits that came with the images, which only an images artifact has."""
    return ImagesManifest.read(uri).credits if _is_artifact(str(uri)) else ()


def _masks_among(paths: Sequence[str]) -> set[str]:
    masks = set(filter(is_spare_rendering, paths))
    for found in find_collections(paths, []):
        images = naming.NameIndex(found.images.values())
        masks.update(path for path, name in found.labels.items() if images.find(name))
    return masks


def _is_artifact(uri: str) -> bool:
    return not is_file(uri) and kind_of(uri) == ImagesManifest.KIND


def is_file(uri: str) -> bool:
    return storage.file_size(uri) is not None


def list_contents(uri: str) -> tuple[str, list[str]]:
    """A folder and its files' relative paths, less junk and mosaics' tiles. A file is a folder of one."""
    if is_file(uri):
        folder, name = posixpath.split(uri)
        return folder or ".", [name]
    paths = [path for path in storage.list_files(uri) if not is_junk(path)]
    if not paths and not storage.exists(uri):
        raise InputError(f"{uri} does not exist. Check the path.")
    mosaics = [storage.join(uri, path) for path in paths if suffix_of(path) == ".vrt"]
    tiles = {os.path.realpath(tile) for vrt in mosaics for _, tile in mosaic_tiles(read_mosaic(vrt), vrt)}
    kept = (path for path in paths if not tiles or os.path.realpath(storage.join(uri, path)) not in tiles)
    return uri, sorted(kept, key=naming.natural_key)


def split_by_kind(paths: Sequence[str]) -> tuple[list[str], list[str]]:
    """The rasters and the vector files."""
    return (
        [path for path in paths if suffix_of(path) in IMAGE_SUFFIXES],
        [path for path in paths if suffix_of(path) in naming.VECTOR_SUFFIXES],
    )


def name_files(folder: str, paths: Sequence[str]) -> list[ImageFile]:
    files = [
        ImageFile(n, storage.join(folder, p)) for n, p in zip(naming.short_names(paths), paths, strict=True)
    ]
    return sorted(files, key=lambda file: naming.natural_key(file.name))


def name_clashes(files: Sequence[ImageFile]) -> list[str]:
    by_name = defaultdict(list)
    for file in files:
        by_name[naming.folded(file.name)].append(file.uri)
    return [
        f"{' and '.join(uris)} have the same name, {PurePosixPath(uris[0]).stem}. Remove or rename one."
        for uris in by_name.values()
        if len(uris) > 1
    ]


def listed_names(test_images: str, needed_by: str) -> list[str]:
    """The names of a run's test images, for a file that lists them."""
    if not test_images:
        raise InputError(f"{needed_by} lists test images, but there are none. Give --test.")
    with find_images(test_images) as files:
        return [file.name for file in files]
