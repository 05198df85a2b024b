"""A digest of what lies at a URI, which changes whenever a reader could see a difference."""

import hashlib
import json
import re

from roadseg import storage
from roadseg.data.files.archives import is_junk
from roadseg.data.files.parts import companions
from roadseg.geo.mosaics import mosaic_tiles, read_mosaic
from roadseg.settings.area import is_web_address
from roadseg.storage import without_dots


def content_digest(uri: str) -> str:
    """Of a folder's files, or of one file and its companions. Dates and hidden files do not count."""
    return hashlib.sha256(json.dumps(_digests(uri, {uri}), sort_keys=True).encode()).hexdigest()


def _digests(uri: str, seen: set[str]) -> dict[str, object]:
    digests: dict[str, object] = {}
    if _is_file(uri):
        files = [uri, *companions(uri)]
        for file in files:
            digests |= storage.file_digests(file)
    else:
        digests |= {name: digest for name, digest in storage.file_digests(uri).items() if not is_junk(name)}
        files = [storage.join(uri, name) for name in digests]
    mosaics = [file for file in files if file.lower().endswith(".vrt")]
    for tile in (tile for mosaic in mosaics for tile in _tiles(mosaic)):
        if tile not in seen and not is_web_address(tile) and _is_file(tile):
            seen.add(tile)
            digests[tile] = _digests(tile, seen)
    return digests


def _is_file(uri: str) -> bool:
    return storage.file_size(uri) is not None


def _tiles(mosaic: str) -> list[str]:
    """The files that a VRT draws on, which may lie anywhere."""
    tiles = (tile for _, tile in mosaic_tiles(read_mosaic(mosaic), mosaic))
    # GDAL's own names for objects start with /vsigs/ or /vsis3/.
    return [without_dots(re.sub("^/vsi(gs|s3)/", r"\1://", tile)) for tile in tiles]
