"""The files that belong to a raster or a Shapefile, and lie beside it under the same name."""

import os
import posixpath
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from roadseg import storage
from roadseg.paths import suffix_of

PAM = ".aux.xml"
"""GDAL and QGIS keep here whatever a format has no room for."""
PROJECTION, WORLD_FILE, TAB = ".prj", ".wld", ".tab"
_SHAPEFILE = (".dbf", ".shx", ".cpg")
RPC_ENDINGS = (".rpb", "_rpc.txt", ".rpc", ".imd", ".xml")
_ERDAS = (".ige", ".rrd", ".rde")
# A folder's date is coarse, so it can miss a change that closely follows another.
_SETTLED_NS = 50_000_000


def world_file_endings(uri: str) -> list[str]:
    """What follows the stem in the name of a world file, in the order of GDAL's search."""
    own = suffix_of(uri)
    of_jpeg = [".jgw", ".jpw"] if own in (".jpg", ".jpeg", ".jfif") else []
    return list(dict.fromkeys([f"{own[:2]}{own[-1:]}w", f"{own}w", *of_jpeg, WORLD_FILE]))


def auxiliary_endings(uri: str) -> list[str]:
    """Likewise for the files that may hold a place, a nodata value or a mask."""
    own = suffix_of(uri)
    return [own + PAM, f"{own}.msk", ".aux", f"{own}.aux"]


def placing_endings(uri: str) -> list[str]:
    return [*auxiliary_endings(uri), *world_file_endings(uri), TAB]


def sidecars(uri: str, endings: Sequence[str] | None = None) -> dict[str, str]:
    """The URIs of those that exist, by what follows the stem, in lower case. By default, of every kind."""
    own = suffix_of(uri)
    if endings is None:
        others = (
            f"{own}.ovr",
            f"{own}.msk.ovr",
            f"{own}-wal",
            PROJECTION,
            *_SHAPEFILE,
            *RPC_ENDINGS,
            *_ERDAS,
        )
        endings = [*placing_endings(uri), *others]
    endings = [ending for ending in endings if ending != own]
    stem = uri[: len(uri) - len(own)]
    names = None if storage.is_remote(uri) else _listing(posixpath.dirname(uri))
    if names is None:
        found = storage.in_parallel(lambda ending: _tried(uri, stem, ending), endings)
    else:
        found = [_looked_up(names, stem, ending) for ending in endings]
    return {ending: file for ending, file in zip(endings, found, strict=True) if file}


def sidecar_name(uri: str, ending: str) -> str:
    """The spelling in which GDAL finds a file's sidecar."""
    own = suffix_of(uri)
    return uri + ending[len(own) :] if ending.startswith(f"{own}.") else uri[: len(uri) - len(own)] + ending


def _tried(uri: str, stem: str, ending: str) -> str | None:
    """Where a folder is costly or impossible to list, as in a bucket, the usual spellings are tried."""
    spellings = dict.fromkeys([sidecar_name(uri, ending), stem + ending.upper(), stem + ending])
    return next((spelled for spelled in spellings if storage.file_size(spelled) is not None), None)


def _looked_up(names: dict[str, list[str]], stem: str, ending: str) -> str | None:
    """Letter case does not count, as files that were made on Windows mix it freely."""
    folder, name = posixpath.split(stem)
    spellings = names.get(name.lower() + ending, [])
    best = min(spellings, key=lambda found: (not found.startswith(name), found), default=None)
    return best and posixpath.join(folder, best)


def _listing(folder: str) -> dict[str, list[str]] | None:
    try:
        changed_ns = Path(folder).stat().st_mtime_ns
        list_names = _names if abs(time.time_ns() - changed_ns) > _SETTLED_NS else _names.__wrapped__
        return list_names(Path(folder).absolute(), changed_ns)
    except OSError:
        return None


@lru_cache(maxsize=16)
def _names(folder: Path, changed_ns: int) -> dict[str, list[str]]:
    """A folder's names by their lower case. It is listed once for all of its images, until it changes."""
    names = defaultdict(list)
    for name in os.listdir(folder):  # noqa: PTH208
        names[name.lower()].append(name)
    return names
