"""Relative paths and file names, as manifests and listings hold them."""

import hashlib
import re
import unicodedata
from pathlib import Path, PurePosixPath

# Control characters and line breaks end a CSV's row, and buckets refuse some. Readers trim outer spaces.
_FRAGILE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]|\A\s|\s\Z")
# File systems allow 255 bytes, and a name must leave room for a tile's place and a sidecar's suffix.
MAX_NAME_BYTES = 200
_KEPT_BYTES = 80


def portable(name: str) -> str:
    """An image's name in a form that survives a CSV, JSON, a disk and a bucket."""
    return "/".join(map(_shortened, printable(unicodedata.normalize("NFC", name)).split("/")))


def printable(text: str) -> str:
    """Any text in a form that UTF-8 and XML can hold."""
    return escaped(text.encode(errors="backslashreplace").decode())


def escaped(name: str) -> str:
    """With the characters that a CSV would lose written as their codes, such as (0D)."""
    return _FRAGILE.sub(lambda found: f"({ord(found[0]):02X})", name)


def _shortened(part: str) -> str:
    whole = part.encode()
    if len(whole) <= MAX_NAME_BYTES:
        return part
    digest = hashlib.sha256(whole).hexdigest()[:8].encode()
    return b"~".join([whole[:_KEPT_BYTES], digest, whole[-_KEPT_BYTES:]]).decode(errors="ignore")


def stays_inside(name: str) -> bool:
    """Names come from manifests and CSVs too, and must not lead out of a folder."""
    path = PurePosixPath(name)
    return not path.is_absolute() and ".." not in path.parts and "\0" not in name


def without_suffix(path: str) -> str:
    return str(PurePosixPath(path).with_suffix(""))


def suffix_of(uri: str | Path) -> str:
    return PurePosixPath(uri).suffix.lower()
