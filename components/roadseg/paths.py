"""Relative paths and file names, as manifests and listings hold them."""

from pathlib import Path, PurePosixPath


def stays_inside(name: str) -> bool:
    """Names come from manifests and CSVs too, and must not lead out of a folder."""
    path = PurePosixPath(name)
    return not path.is_absolute() and ".." not in path.parts and "\0" not in name


def without_suffix(path: str) -> str:
    return str(PurePosixPath(path).with_suffix(""))


def suffix_of(uri: str | Path) -> str:
    return PurePosixPath(uri).suffix.lower()
