"""The tiles of a VRT, found without GDAL."""

import posixpath
from collections.abc import Iterator
from xml.etree import ElementTree

from roadseg import storage
from roadseg.errors import InputError


def read_mosaic(uri: str) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(storage.read_bytes(uri))
    except ElementTree.ParseError as error:
        raise InputError(
            f"{uri} is cut off or damaged ({error}). Build it again with gdalbuildvrt."
        ) from None


def mosaic_tiles(mosaic: ElementTree.Element, uri: str) -> Iterator[tuple[ElementTree.Element, str]]:
    """Each element of a VRT that names a file, and where that file is."""
    for element in mosaic.iter():
        if element.tag in ("SourceFilename", "SourceDataset") and element.text:
            base = posixpath.dirname(uri) if element.get("relativeToVRT") == "1" else ""
            yield element, posixpath.join(base, element.text)
