"""A file on a web server, read in ranges.

GDAL can do this itself, but it would put the key in its messages and bypass the cache and the back-off.
"""

import io
from functools import partial
from typing import Any
from urllib.parse import quote

import httpx

from roadseg.data.area.service import BadReplyError, Request, Service
from roadseg.errors import InputError

_BLOCK_BYTES = 256 << 10


def require_ranges(reply: httpx.Response) -> None:
    if reply.status_code != 206:
        raise InputError(
            f"{reply.url.host} does not send parts of the file in area.url. Download it and give its path."
        )


class RemoteFile:
    def __init__(self, service: Service, url: str) -> None:
        self._service = service
        self.size, version = service.ask(_range_request(url, 0, 1), _size_and_version)
        # A fragment is never sent. It keeps the blocks of a replaced file apart in the cache.
        self._url = f"{url}#{self.size}-{quote(version)}"

    def read_block(self, index: int) -> bytes:
        start = index * _BLOCK_BYTES
        length = min(_BLOCK_BYTES, self.size - start)
        return self._service.fetch(_range_request(self._url, start, length), partial(_whole_block, length))


class RangeReader(io.RawIOBase):
    """GDAL swallows a reader's exceptions, so they are added to `failures` and read as end of file."""

    def __init__(self, file: RemoteFile, failures: list[Exception]) -> None:
        self._file = file
        self._failures = failures
        self._position = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        start, end = self._position, min(self._position + len(buffer), self._file.size)
        while self._position < end and not self._failures:
            index, offset = divmod(self._position, _BLOCK_BYTES)
            try:
                part = self._file.read_block(index)[offset : offset + end - self._position]
            except Exception as error:
                self._failures.append(error)
                break
            buffer[self._position - start : self._position - start + len(part)] = part
            self._position += len(part)
        return self._position - start


def _range_request(url: str, start: int, length: int) -> Request:
    return Request(
        url, headers={"Range": f"bytes={start}-{start + length - 1}", "Accept-Encoding": "identity"}
    )


def _size_and_version(headers: httpx.Headers, _: bytes) -> tuple[int, str]:
    size = headers.get("Content-Range", "").rpartition("/")[2]
    if not size.isdecimal():
        raise BadReplyError("a part of a file without the file's size")
    return int(size), headers.get("ETag") or headers.get("Last-Modified", "")


def _whole_block(length: int, body: bytes) -> bytes:
    if len(body) != length:
        raise BadReplyError(f"{len(body)} bytes in place of {length}")
    return body
