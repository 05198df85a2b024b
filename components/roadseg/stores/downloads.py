"""Read one generation of an object: whole and checked, or in ranges."""

import base64
import io
from typing import Any, BinaryIO

import google_crc32c
from google.api_core.exceptions import NotFound
from google.cloud.storage import Blob

from roadseg.errors import RoadsegError
from roadseg.stores import gcs

ATTEMPTS = 3
READ_AHEAD_BYTES = 256 << 10
"""Enough to get a GeoTIFF's header in one request, and little to waste after a seek."""


def _uri(blob: Blob) -> str:
    return f"gs://{blob.bucket.name}/{blob.name}"


def _receive(blob: Blob, file: BinaryIO, **options: Any) -> None:
    with gcs.explained(_uri(blob)):
        try:
            blob.download_to_file(file, retry=gcs.RETRY, **options)
        except NotFound:
            raise RoadsegError(
                f"{_uri(blob)} was replaced or deleted while it was being read. Run the command again."
            ) from None


def download(blob: Blob, file: BinaryIO) -> None:
    """Fill a readable, seekable file with the object's content."""
    if blob.content_encoding == "gzip":  # Its checksum is of the compressed bytes, which we never see.
        return _receive(blob, file)
    # The library's own check is skipped once it has resumed a cut transfer.
    expected = int.from_bytes(base64.b64decode(blob.crc32c))
    for _ in range(ATTEMPTS):
        file.seek(0)
        file.truncate()
        _receive(blob, file, checksum=None)
        file.seek(0)
        checksum = 0
        while chunk := file.read(1 << 20):
            checksum = google_crc32c.extend(checksum, chunk)
        if checksum == expected:
            return None
    raise RoadsegError(
        f"{_uri(blob)} arrived with a wrong checksum {ATTEMPTS} times. Check the connection and any proxy."
    )


class _Ranges(io.RawIOBase):
    """Unlike the library's BlobReader, it fails with our messages and can sit under a BufferedReader."""

    def __init__(self, blob: Blob) -> None:
        self._blob = blob
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, int(self._blob.size))[whence]
        if position < 0:
            raise OSError("Seek before the start of the file")
        self._position = position
        return position

    def _take(self, count: int) -> bytes:
        end = min(self._position + count, self._blob.size)
        content = io.BytesIO()
        if end > self._position:
            _receive(self._blob, content, start=self._position, end=end - 1, checksum=None)
        self._position += content.tell()
        return content.getvalue()

    def readall(self) -> bytes:
        if self._position:
            return self._take(self._blob.size)
        content = io.BytesIO()
        download(self._blob, content)
        self._position = self._blob.size
        return content.getvalue()

    def readinto(self, buffer: Any) -> int:
        content = self._take(len(buffer))
        buffer[: len(content)] = content
        return len(content)


def open_ranged(blob: Blob) -> BinaryIO:
    return io.BufferedReader(_Ranges(blob), READ_AHEAD_BYTES)
