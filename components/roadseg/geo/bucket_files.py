"""Bucket objects as files for GDAL, which swallows a reader's exceptions and reports a damaged file."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

from roadseg import storage
from roadseg.errors import RoadsegError, TransientError
from roadseg.storage import without_dots


@contextmanager
def raising_first(failures: Sequence[Exception]) -> Iterator[None]:
    """Raise the first failed request, in place of GDAL's own error or result for the missing bytes."""
    try:
        yield
    finally:
        if failures:
            raise failures[0]


def open_for_gdal(failures: list[Exception], uri: str, mode: str = "rb") -> io.RawIOBase:
    """A failed request is added to `failures`, and GDAL sees the end of the file."""
    uri = without_dots(uri)
    try:
        # rasterio tries an opener out on a made-up local name, and GDAL looks for many sidecars.
        if not failures and storage.is_remote(uri) and storage.exists(uri):
            return _Watched(storage.open_read(uri), failures)
    except TransientError as error:
        failures.append(error)
    raise FileNotFoundError(uri)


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
