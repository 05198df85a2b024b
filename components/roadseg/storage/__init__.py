"""Files by URI: a local path, gs://bucket/name, s3://bucket/name or minio://bucket/name.

The rest of roadseg imports only this module, and never learns which store holds a file.
"""

import io
import re
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from roadseg.errors import InputError
from roadseg.storage.address import SCHEMES, parse, scheme_of, without_dots
from roadseg.storage.base import (
    ABSENT,
    BOOKKEEPING,
    Entry,
    Generation,
    OtherWriterError,
    Store,
    digest_of,
    folders_of,
    in_parallel,
    in_the_way_of,
)
from roadseg.storage.disk import OUT_OF_SPACE, Disk, remove_if_empty
from roadseg.storage.scratch import exclusive_folder, temporary_folder

__all__ = [
    "ABSENT",
    "BOOKKEEPING",
    "OUT_OF_SPACE",
    "Entry",
    "Generation",
    "OtherWriterError",
    "digest_of",
    "exclusive_folder",
    "folders_of",
    "in_parallel",
    "parse",
    "remove_if_empty",
    "temporary_folder",
    "without_dots",
]

Uri = str | Path
_ADVICE = "Give a local path, gs://bucket/name, s3://bucket/name or minio://bucket/name."
# Path("gs://b") drops a slash, and would quietly become a local folder named "gs:".
_NOT_LOCAL = re.compile(rf"[a-z][a-z0-9]+://|({'|'.join(SCHEMES)}):/", re.IGNORECASE)


def is_remote(uri: Uri) -> bool:
    return scheme_of(str(uri)) is not None


def store_of(uri: Uri) -> Store:
    # The cloud libraries are slow to import.
    if scheme_of(str(uri)) == "gs":
        from roadseg.storage.gcs_bucket import GcsBucket

        return GcsBucket()
    if is_remote(uri):
        from roadseg.storage.s3_bucket import S3Bucket

        return S3Bucket(str(uri))
    if not str(uri) or _NOT_LOCAL.match(str(uri)):
        raise InputError(f"Cannot use {str(uri)!r} as a path. {_ADVICE}")
    return Disk()


def join(uri: Uri, *names: str) -> str:
    if not str(uri):  # Often an unset shell variable; it must not come to mean the root folder.
        raise InputError(f"A path is empty. {_ADVICE}")
    return "/".join([str(uri).rstrip("/"), *names])


def exists(uri: Uri) -> bool:
    """Whether there is a file or a folder."""
    return store_of(uri).exists(str(uri))


def stat(uri: Uri) -> Entry | None:
    """None for a folder, or if nothing is there."""
    return store_of(uri).stat(str(uri))


def walk(uri: Uri, only: Collection[str] | None = None) -> Iterator[Entry]:
    """The files below a folder, in no order; none if it is absent.

    `only` limits them to those at these names, below them or in place of their folders. No other folder is
    opened, so it may be huge or unreadable.
    """
    return store_of(uri).walk(str(uri), (lambda _: True) if only is None else in_the_way_of(only))


def file_size(uri: Uri) -> int | None:
    """In bytes; None for a folder, or if nothing is there."""
    entry = stat(uri)
    return None if entry is None else entry.size_bytes


def read_bytes(uri: Uri) -> bytes:
    return store_of(uri).read_bytes(str(uri))


def open_read(uri: Uri) -> BinaryIO:
    """A seekable file. Of an object, only the ranges that are read are downloaded."""
    return store_of(uri).open_read(str(uri))


def write_bytes(uri: Uri, content: bytes) -> None:
    """Replace the file atomically."""
    store_of(uri).write(io.BytesIO(content), str(uri))


def put_file(path: Path, uri: Uri) -> None:
    """Copy a local file to a URI atomically."""
    with open_read(path) as source:
        store_of(uri).write(source, str(uri))


def remove(uri: Uri) -> None:
    """Remove one file, if it is there."""
    store_of(uri).remove(str(uri))


def file_sizes(uri: Uri) -> dict[str, int]:
    """Bytes of each file below a folder, by relative name, sorted; none if it is absent."""
    return dict(sorted((entry.name, entry.size_bytes) for entry in walk(uri)))


def list_files(uri: Uri) -> list[str]:
    """Sorted names of the files below a folder, relative to it; none if it is absent."""
    return list(file_sizes(uri))


def file_digests(uri: Uri) -> dict[str, str]:
    """A content digest for one file, or for each file below a folder, by name. Nothing is downloaded."""
    entries = sorted(walk(uri), key=lambda entry: entry.name)
    if not entries and (single := stat(uri)):
        entries = [single]
    if not entries and not exists(uri):
        raise InputError(f"{uri} does not exist. Check the path.")
    return dict(in_parallel(lambda entry: (entry.name, entry.digest()), entries))


def local_copy(uri: Uri) -> AbstractContextManager[Path]:
    """A file or folder as a local path of the same name, to be read only."""
    return store_of(uri).local_copy(str(uri))
