"""An object as a seekable file, of which only the ranges that are read are downloaded."""

import io
from collections.abc import Callable
from typing import Any, BinaryIO

READ_AHEAD_BYTES = 256 << 10
"""Enough to get a GeoTIFF's header in one request, and little to waste after a seek."""


class _Ranges(io.RawIOBase):
    def __init__(
        self, size_bytes: int, read_range: Callable[[int, int], bytes], read_whole: Callable[[], bytes]
    ) -> None:
        self._size_bytes = size_bytes
        self._read_range = read_range
        self._read_whole = read_whole
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size_bytes)[whence]
        if position < 0:
            raise OSError("Seek before the start of the file")
        self._position = position
        return position

    def _take(self, count: int) -> bytes:
        end = min(self._position + count, self._size_bytes)
        content = self._read_range(self._position, end) if end > self._position else b""
        self._position += len(content)
        return content

    def readall(self) -> bytes:
        if self._position:
            return self._take(self._size_bytes)
        content = self._read_whole()  # Unlike a range, the whole has a checksum.
        self._position = self._size_bytes
        return content

    def readinto(self, buffer: Any) -> int:
        content = self._take(len(buffer))
        buffer[: len(content)] = content
        return len(content)


def open_ranged(
    size_bytes: int, read_range: Callable[[int, int], bytes], read_whole: Callable[[], bytes]
) -> BinaryIO:
    """`read_range` takes the first byte's offset and the offset after the last."""
    return io.BufferedReader(_Ranges(size_bytes, read_range, read_whole), READ_AHEAD_BYTES)
