"""An image's files as one whole: itself, its sidecars and, of a mosaic, its tiles."""

import posixpath
from contextlib import suppress
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from roadseg import storage
from roadseg.errors import InputError
from roadseg.geo.mosaics import mosaic_tiles, read_mosaic
from roadseg.geo.opening import GDAL_DRIVERS
from roadseg.geo.sidecars import sidecar_name, sidecars
from roadseg.paths import suffix_of


def companions(uri: str) -> list[str]:
    """The files that are read with a file, less a mosaic's tiles."""
    found = list(sidecars(uri).values())
    driver = GDAL_DRIVERS.get(suffix_of(uri))
    if driver and driver != "VRT" and not storage.is_remote(uri):
        from roadseg.geo.geotiff import open_geotiff

        # Some satellites' metadata has a name of its own, which only GDAL knows. A damaged image is
        # refused by the stage that reads it.
        with suppress(InputError), open_geotiff(uri, driver) as raster:
            found += [posixpath.join(posixpath.dirname(uri), name) for name in raster.file_names]
    return [file for file in dict.fromkeys(found) if file != uri and storage.file_size(file) is not None]


def copy_image(uri: str, target: Path) -> None:
    """Sidecars follow the image to its new name."""
    if suffix_of(uri) == ".vrt":
        _copy_mosaic(uri, target)
    else:
        _copy(uri, target)
    stem = PurePosixPath(uri).stem.lower()
    for file in companions(uri):
        name = posixpath.basename(file)
        if name.lower().startswith(stem):
            name = sidecar_name(target.name, name.lower().removeprefix(stem))
        _copy(file, target.with_name(name))


def _copy(uri: str, target: Path) -> None:
    with storage.local_copy(uri) as path:
        storage.put_file(path, target)


def _copy_mosaic(uri: str, target: Path) -> None:
    """Its tiles may lie anywhere, so they are copied too and the mosaic is pointed at the copies."""
    mosaic = read_mosaic(uri)
    copies: dict[str, str] = {}
    for element, named in mosaic_tiles(mosaic, uri):
        tile = storage.without_dots(named)
        if tile not in copies and storage.exists(tile):
            copies[tile] = f"{target.name}.tiles/{len(copies)}{suffix_of(tile)}"
            copy_image(tile, target.parent / copies[tile])
        if tile in copies:
            element.text = copies[tile]
            element.set("relativeToVRT", "1")
    storage.write_bytes(target, ElementTree.tostring(mosaic))
