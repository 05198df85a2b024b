"""The store for gs:// URIs. The client library pages listings and retries 429, 5xx and broken connections."""

import base64
import io
import mimetypes
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import google_crc32c
from google.api_core.exceptions import NotFound, PreconditionFailed
from google.cloud.storage import Blob

from roadseg.storage import gcs
from roadseg.storage.address import Address, parse
from roadseg.storage.base import Entry, Generation, OtherWriterError
from roadseg.storage.bucket import UPLOAD_MARK, Bucket, ReplacedError

UPLOAD_CHUNK_BYTES = 16 << 20
"""Each thread holds one in memory; the library's default is 100 MiB."""


def _uri(blob: Blob) -> str:
    return f"gs://{blob.bucket.name}/{blob.name}"


def _get(blob: Blob, file: BinaryIO, **options: Any) -> None:
    with gcs.explained(_uri(blob)):
        try:
            blob.download_to_file(file, retry=gcs.RETRY, **options)
        except NotFound:
            raise ReplacedError(_uri(blob)) from None


class GcsBucket(Bucket[Blob]):
    def write(self, source: BinaryIO, uri: str, generation: Generation | None = None) -> Generation:
        address = parse(uri)
        blob = gcs.bucket_of(address).blob(address.name, chunk_size=UPLOAD_CHUNK_BYTES)
        blob.metadata = mark = {UPLOAD_MARK: uuid.uuid4().hex}
        with gcs.explained(uri):
            try:
                blob.upload_from_file(
                    source,
                    size=source.seek(0, io.SEEK_END),
                    rewind=True,
                    content_type=mimetypes.guess_type(address.name)[0],
                    if_generation_match=generation,
                    checksum="crc32c",
                    retry=gcs.RETRY,
                )
            except PreconditionFailed:
                blob = self._find(uri)
                if blob is None or blob.metadata != mark:
                    raise OtherWriterError(uri) from None
        return int(blob.generation)

    def remove(self, uri: str, generation: Generation | None = None) -> None:
        address = parse(uri)
        with gcs.explained(uri), suppress(NotFound):
            try:
                gcs.bucket_of(address).delete_blob(
                    address.name, if_generation_match=generation, retry=gcs.RETRY
                )
            except PreconditionFailed:
                raise OtherWriterError(uri) from None

    def _look_up(self, address: Address) -> Blob | None:
        with gcs.explained(address):
            return gcs.bucket_of(address).get_blob(address.name, retry=gcs.RETRY)

    def _list(self, prefix: Address, limit: int | None) -> Iterator[tuple[str, Blob]]:
        bucket = gcs.bucket_of(prefix)
        with gcs.explained(prefix):
            for blob in bucket.list_blobs(prefix=prefix.name, max_results=limit, retry=gcs.RETRY):
                yield blob.name, blob

    def _entry(self, version: Blob, name: str) -> Entry:
        def digest() -> str:
            blob = self._with_checksums(version)
            return base64.b64decode(blob.md5_hash or blob.crc32c).hex()  # Uploads in parts have no MD5.

        return Entry(name, version.size, version.generation, version.updated.timestamp(), digest)

    def _with_checksums(self, blob: Blob) -> Blob:
        """Listings leave them out for objects under a customer-managed encryption key."""
        return blob if blob.crc32c else self._require(_uri(blob))

    def _open(self, uri: str, version: Blob) -> BinaryIO:
        if version.content_encoding == "gzip":  # GCS ignores ranges for objects that it stores compressed.
            return io.BytesIO(self._read_whole(uri, version))
        return super()._open(uri, version)

    def _read_range(self, version: Blob, start: int, end: int) -> bytes:
        content = io.BytesIO()
        _get(version, content, start=start, end=end - 1, checksum=None)
        return content.getvalue()

    def _receive(self, version: Blob, file: BinaryIO) -> bool:
        blob = self._with_checksums(version)
        if blob.content_encoding == "gzip":  # Its checksum is of the compressed bytes, which we never see.
            _get(blob, file)
            return True
        # The library's own check is skipped once it has resumed a cut transfer.
        expected = int.from_bytes(base64.b64decode(blob.crc32c))
        _get(blob, file, checksum=None)
        file.seek(0)
        checksum = 0
        while chunk := file.read(1 << 20):
            checksum = google_crc32c.extend(checksum, chunk)
        return checksum == expected
