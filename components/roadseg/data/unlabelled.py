"""Check the images to predict, and gather them in an images artifact."""

import posixpath
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from roadseg import storage
from roadseg.artifacts.images import FILES, ImagesManifest
from roadseg.data.dataset.findings import Findings
from roadseg.data.dataset.survey import declared_imagery
from roadseg.data.files.listing import ImageFile, mosaic_tiles, read_mosaic
from roadseg.geo.opening import GDAL_DRIVERS
from roadseg.geo.scene import open_scene
from roadseg.paths import suffix_of
from roadseg.settings.data import DataSettings
from roadseg.threads import each

BLOCK_PX = 1024
# A scene this large stays in its bucket, where each pod reads only its own part.
MAX_COPIED_BYTES = 2**28


def check_pixels(files: Sequence[ImageFile], settings: DataSettings, findings: Findings) -> None:
    """Every pixel is decoded, as a file that was cut off opens well enough."""

    def check(file: ImageFile) -> None:
        with findings.noting_problems(), open_scene(file.uri, declared_imagery(settings)) as scene:
            for window in scene.grid.blocks(BLOCK_PX):
                scene.read(*window)

    list(each(check, files))


def write_images(folder: Path, files: Sequence[ImageFile], credits: Sequence[str] = ()) -> None:
    def keep(file: ImageFile) -> str:
        suffix = suffix_of(file.uri)
        streams = storage.is_remote(file.uri) and suffix in GDAL_DRIVERS
        if streams and (suffix == ".vrt" or (storage.file_size(file.uri) or 0) > MAX_COPIED_BYTES):
            return file.uri
        _copy(file.uri, folder / FILES / f"{file.name}{suffix}")
        return f"{FILES}/{file.name}{suffix}"

    paths = dict(zip((file.name for file in files), each(keep, files), strict=True))
    ImagesManifest(images=paths, credits=tuple(credits)).write(folder)


def _copy(uri: str, target: Path) -> None:
    if suffix_of(uri) == ".vrt":
        _copy_mosaic(uri, target)
        return
    # A georeference or nodata mask may lie beside the image.
    sidecars = {f"{uri}{ending}": Path(f"{target}{ending}") for ending in (".aux.xml", ".msk")}
    for ending in (".wld", ".tfw", ".pgw", ".jgw", ".j2w"):
        sidecars[posixpath.splitext(uri)[0] + ending] = target.with_suffix(ending)
    for source, copy in ({uri: target} | {s: c for s, c in sidecars.items() if storage.exists(s)}).items():
        with storage.local_copy(source) as path:
            storage.put_file(path, copy)


def _copy_mosaic(uri: str, target: Path) -> None:
    """Its tiles may lie anywhere, so they are copied too and the mosaic is pointed at the copies."""
    mosaic = read_mosaic(uri)
    copies: dict[str, str] = {}
    for element, tile in mosaic_tiles(mosaic, uri):
        if tile not in copies and storage.exists(tile):
            copies[tile] = f"{target.name}.tiles/{len(copies)}{suffix_of(tile)}"
            _copy(tile, target.parent / copies[tile])
        if tile in copies:
            element.text = copies[tile]
            element.set("relativeToVRT", "1")
    storage.write_bytes(target, ElementTree.tostring(mosaic))
