"""Bucket objects as files for GDAL, which swallows a reader's exceptions and reports a damaged file."""

import io
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

from rasterio.abc import FileContainer

from roadseg import storage
from roadseg.errors import RoadsegError, TransientError
from roadseg.geo.sidecars import auxiliary_endings, sidecar_name, sidecars
from roadseg.storage import without_dots


@contextmanager
def raising_first(failures: Sequence[Exception]) -> Iterator[None]:
    """Raise the first failed request, in place of GDAL's own error or result for the missing bytes."""
    try:
        yield
    finally:
        if failures:
            raise failures[0]


class BucketFiles(FileContainer):
    """What GDAL sees of a bucket while it reads one raster.

    A failed request is added to `failures`, and GDAL sees the end of the file.
    """

    def __init__(self, uri: str, failures: list[Exception]) -> None:
        self._uri = without_dots(uri)
        self._failures = failures
        # GDAL takes only the sidecars that it finds listed, and some only if they are spelled as the image.
        found = sidecars(uri, auxiliary_endings(uri))
        self._sidecars = {sidecar_name(self._uri, ending): file for ending, file in found.items()}

    def open(self, path: str, mode: str = "rb", **_: Any) -> io.RawIOBase:
        uri = without_dots(path)
        uri = self._sidecars.get(uri, uri)
        try:
            # rasterio tries an opener out on a made-up local name.
            if not self._failures and storage.is_remote(uri) and storage.exists(uri):
                return _Watched(storage.open_read(uri), self._failures)
        except TransientError as error:
            self._failures.append(error)
        raise FileNotFoundError(uri)

    def ls(self, path: str) -> list[str]:
        is_own = without_dots(path) == posixpath.dirname(self._uri)
        return [posixpath.basename(uri) for uri in (self._uri, *self._sidecars)] if is_own else []

    def isdir(self, path: str) -> bool:
        return False

    def isfile(self, path: str) -> bool:
        with self.open(path):
            return True

    def size(self, path: str) -> int:
        with self.open(path) as file:
            return file.seek(0, io.SEEK_END)

    def mtime(self, path: str) -> int:
        return 0

    def rm(self, path: str) -> None:
        raise PermissionError(path)


class _Watched(io.RawIOBase):
    def __init__(self, file: BinaryIO, failures: list[Exception]) -> None:
        self._file = file
        self._failures = failures

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        try:
            content = b"" if self._failures else self._file.read(len(buffer))
        except RoadsegError as error:
            self._failures.append(error)
            return 0
        buffer[: len(content)] = content
        return len(content)
