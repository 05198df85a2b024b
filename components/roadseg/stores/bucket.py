"""The store for gs:// URIs. The client library pages listings and retries 429, 5xx and broken connections."""

import base64
import io
import mimetypes
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from google.api_core.exceptions import NotFound, PreconditionFailed
from google.cloud.storage import Blob

from roadseg.errors import InputError
from roadseg.stores import gcs
from roadseg.stores.base import BOOKKEEPING, Entry, OtherWriterError, in_parallel, is_bookkeeping
from roadseg.stores.disk import needing_space
from roadseg.stores.downloads import download, open_ranged
from roadseg.stores.scratch import temporary_folder

UPLOAD_CHUNK_BYTES = 16 << 20
"""Each thread holds one in memory; the library's default is 100 MiB."""


def _entry(blob: Blob, name: str) -> Entry:
    def digest() -> str:
        whole = _with_checksums(blob)
        return base64.b64decode(whole.md5_hash or whole.crc32c).hex()  # Uploads in parts have no MD5.

    return Entry(name, blob.size, blob.generation, blob.updated.timestamp(), digest)


def _with_checksums(blob: Blob) -> Blob:
    """Listings leave them out for objects under a customer-managed encryption key."""
    return blob if blob.crc32c else _require(f"gs://{blob.bucket.name}/{blob.name}")


def _find(uri: str) -> Blob | None:
    bucket, name = gcs.locate(uri)
    with gcs.explained(uri):
        return bucket.get_blob(name, retry=gcs.RETRY) if name and not name.endswith("/") else None


def _require(uri: str) -> Blob:
    if (blob := _find(uri)) is None:
        raise InputError(f"Cannot read {uri}: no such object. Check the path.")
    return blob


def _below(uri: str, limit: int | None = None) -> Iterator[tuple[str, Blob]]:
    bucket, name = gcs.locate(uri.rstrip("/"))
    prefix = name and f"{name}/"  # Without the slash, run1 would match run10.
    with gcs.explained(uri):
        for blob in bucket.list_blobs(prefix=prefix, max_results=limit, retry=gcs.RETRY):
            yield blob.name.removeprefix(prefix), blob


def _files_below(uri: str) -> Iterator[tuple[str, Blob]]:
    for name, blob in _below(uri):
        if blob.name.endswith("/") or is_bookkeeping(name):  # The first is the console's mark for a folder.
            continue
        if {"", ".", ".."} & set(name.split("/")):
            raise InputError(
                f"The object {name!r} in {uri} has '..', '.' or an empty part in its name, so it cannot "
                "be a file of that folder. Rename or delete it."
            )
        yield name, blob


def _save(blob: Blob, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w+b") as file:
        download(_with_checksums(blob), file)


class Bucket:
    def stat(self, uri: str) -> Entry | None:
        blob = _find(uri)
        return None if blob is None else _entry(blob, PurePosixPath(uri).name)

    def exists(self, uri: str) -> bool:
        return _find(uri) is not None or any(_below(uri, limit=1))

    def walk(self, uri: str) -> Iterator[Entry]:
        return (_entry(blob, name) for name, blob in _files_below(uri))

    def read_bytes(self, uri: str) -> bytes:
        content = io.BytesIO()
        download(_require(uri), content)
        return content.getvalue()

    def open_read(self, uri: str) -> BinaryIO:
        blob = _require(uri)
        # GCS ignores ranges for objects that it stores compressed.
        return io.BytesIO(self.read_bytes(uri)) if blob.content_encoding == "gzip" else open_ranged(blob)

    def get_file(self, uri: str, path: Path) -> None:
        _save(_require(uri), path)

    @contextmanager
    def local_copy(self, uri: str) -> Iterator[Path]:
        blobs = dict(_files_below(uri))
        if not blobs:
            if (blob := _find(uri)) is None:
                raise InputError(f"{uri} does not exist. Check the path.")
            blobs = {"": blob}
        folders = {parent.as_posix() for name in blobs for parent in PurePosixPath(name).parents}
        if clashes := sorted(folders & blobs.keys()):
            raise InputError(f"{clashes[0]!r} in {uri} is both an object and a folder. Rename one of them.")
        with temporary_folder() as folder:
            copy = folder / PurePosixPath(uri).name
            with needing_space(folder.parent):
                in_parallel(lambda name: _save(blobs[name], copy / name), blobs)
            yield copy

    def write(self, source: BinaryIO, uri: str, generation: int | None = None) -> int:
        bucket, name = gcs.locate(uri)
        blob = bucket.blob(name, chunk_size=UPLOAD_CHUNK_BYTES)
        blob.metadata = mark = {"roadseg-upload": uuid.uuid4().hex}
        with gcs.explained(uri):
            try:
                blob.upload_from_file(
                    source,
                    size=source.seek(0, io.SEEK_END),
                    rewind=True,
                    content_type=mimetypes.guess_type(name)[0],
                    if_generation_match=generation,
                    checksum="crc32c",
                    retry=gcs.RETRY,
                )
            except PreconditionFailed:
                # If the reply to an upload is lost, its retry trips over that very upload.
                blob = _find(uri)
                if blob is None or blob.metadata != mark:
                    raise OtherWriterError(uri) from None
        return int(blob.generation)

    def move_in(self, path: Path, uri: str, generation: int) -> int:
        with path.open("rb") as source:
            return self.write(source, uri, generation)

    def remove(self, uri: str, generation: int | None = None) -> None:
        bucket, name = gcs.locate(uri)
        with gcs.explained(uri), suppress(NotFound):
            try:
                bucket.delete_blob(name, if_generation_match=generation, retry=gcs.RETRY)
            except PreconditionFailed:
                raise OtherWriterError(uri) from None

    @contextmanager
    def staging(self, folder: str, name: str) -> Iterator[Path]:
        # A write now tells of a missing bucket or permission before the long work, and needs no other right.
        probe = f"{folder.rstrip('/')}/{BOOKKEEPING}probe"
        self.write(io.BytesIO(), probe)
        self.remove(probe)
        with temporary_folder() as staged, needing_space(staged.parent):
            yield staged
