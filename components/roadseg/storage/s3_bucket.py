"""The store for s3:// and minio:// URIs. An object's ETag serves as its generation."""

import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from botocore.exceptions import ClientError

from roadseg.errors import InputError, TransientError
from roadseg.storage.address import Address, parse
from roadseg.storage.base import ABSENT, Entry, Generation, OtherWriterError, digest_of, in_parallel, md5_of
from roadseg.storage.bucket import UPLOAD_MARK, Bucket, ReplacedError
from roadseg.storage.s3 import Connection, code_of, explained, status_of
from roadseg.storage.s3_uploads import NOTED_ETAG, NOTED_MD5, PART_BYTES, Upload, parts_in_memory
from roadseg.storage.scratch import temporary_folder


@dataclass(frozen=True)
class S3Object:
    address: Address
    size_bytes: int
    etag: str
    """In quotes, as HTTP has it."""
    modified_s: float


def _quoted(etag: str) -> str:
    return '"' + etag.strip('"') + '"'


def _known_md5(reply: dict[str, Any]) -> str | None:
    """From a reply to HEAD or GET. There is none under a KMS key, or for another tool's upload in parts."""
    etag: str = reply["ETag"].strip('"')
    metadata: dict[str, str] = _metadata(reply)
    if metadata.get(NOTED_ETAG) == etag:  # Some tools keep the metadata when they change the content.
        return metadata.get(NOTED_MD5)
    is_opaque = reply.get("ServerSideEncryption", "AES256") != "AES256" or "SSECustomerAlgorithm" in reply
    return etag if re.fullmatch("[0-9a-f]{32}", etag) and not is_opaque else None


def _metadata(reply: dict[str, Any]) -> dict[str, str]:
    """Servers and proxies differ in how they capitalise the names."""
    return {name.lower(): value for name, value in reply.get("Metadata", {}).items()}


class S3Bucket(Bucket[S3Object]):
    def __init__(self, uri: str) -> None:
        self._connection = Connection(parse(uri))
        # A manifest is removed and written again, and must not get its earlier ETag back.
        self._removed: dict[str, Generation | None] = {}

    def write(self, source: BinaryIO, uri: str, generation: Generation | None = None) -> Generation:
        address = parse(uri)
        if "\\" in address.name:
            raise InputError(f"Cannot write {uri}: some S3 servers turn a backslash into a slash. Rename it.")
        upload = Upload(source, address, unlike=generation or self._removed.get(uri))
        condition = {"IfNoneMatch": "*"} if generation == ABSENT else _if_match(generation)
        with explained(address):
            try:
                return _quoted(upload.send(self._connection, condition))
            except ClientError as error:
                if not _is_unmet_condition(error):
                    raise
        head = self._head(address)
        if head is None and generation == ABSENT:
            raise TransientError(
                f"Cannot create {uri}, although no object has that name. SeaweedFS keeps an emptied folder's "
                "name for some seconds. Run the command again."
            )
        if head is None or _metadata(head).get(UPLOAD_MARK) != upload.metadata[UPLOAD_MARK]:
            raise OtherWriterError(uri)
        return _quoted(head["ETag"])

    def remove(self, uri: str, generation: Generation | None = None) -> None:
        address = parse(uri)
        with explained(address):
            try:
                self._connection.call("delete_object", address, **_if_match(generation))
            except ClientError as error:
                if not _is_unmet_condition(error):
                    raise
                if self._head(address):  # SeaweedFS also refuses if the object is already gone.
                    raise OtherWriterError(uri) from None
        self._removed[uri] = generation

    def _head(self, address: Address) -> dict[str, Any] | None:
        with explained(address):
            try:
                return self._connection.call("head_object", address)
            except ClientError as error:
                if status_of(error) != 404:
                    raise
                return None

    def _look_up(self, address: Address) -> S3Object | None:
        if (head := self._head(address)) is None:
            return None
        return S3Object(
            address, head["ContentLength"], _quoted(head["ETag"]), head["LastModified"].timestamp()
        )

    def _list(self, prefix: Address, limit: int | None) -> Iterator[tuple[str, S3Object]]:
        options: dict[str, Any] = {"MaxKeys": limit} if limit else {}
        while True:
            with explained(prefix):
                page = self._connection.call("list_objects_v2", prefix, **options)
            for item in page.get("Contents", []):
                address, modified_s = prefix._replace(name=item["Key"]), item["LastModified"].timestamp()
                yield address.name, S3Object(address, item["Size"], _quoted(item["ETag"]), modified_s)
            if not page.get("IsTruncated"):
                return
            options["ContinuationToken"] = page["NextContinuationToken"]

    def _entry(self, version: S3Object, name: str) -> Entry:
        def digest() -> str:
            # The ETag of an upload in parts ends in their count. Any other costs no request.
            return ("-" in version.etag and self._stated_md5(version)) or version.etag.strip('"')

        def md5() -> str:
            return self._stated_md5(version) or self._computed_md5(version)

        return Entry(name, version.size_bytes, version.etag, version.modified_s, digest, md5)

    def _stated_md5(self, version: S3Object) -> str | None:
        return _known_md5(self._ask("head_object", version))

    def _computed_md5(self, version: S3Object) -> str:
        with temporary_folder() as folder:
            self._save(str(version.address), version, folder / "copy")
            return digest_of(folder / "copy")

    def _ask(self, operation: str, version: S3Object, **options: Any) -> dict[str, Any]:
        with explained(version.address):
            try:
                return self._connection.call(operation, version.address, IfMatch=version.etag, **options)
            except ClientError as error:
                if status_of(error) not in (404, 412):
                    raise
                raise ReplacedError(version.address) from None

    def _read_range(self, version: S3Object, start: int, end: int) -> bytes:
        return bytes(self._ask("get_object", version, Range=f"bytes={start}-{end - 1}")["Body"])

    def _receive(self, version: S3Object, file: BinaryIO) -> bool:
        if version.size_bytes <= PART_BYTES:
            reply = self._ask("get_object", version)
            file.write(reply["Body"])
            expected = _known_md5(reply)
        else:
            expected = self._stated_md5(version)
            self._receive_in_parts(version, file)
        file.seek(0)
        return expected is None or md5_of(file) == expected

    def _receive_in_parts(self, version: S3Object, file: BinaryIO) -> None:
        writing = threading.Lock()

        def receive(start: int) -> None:
            with parts_in_memory:
                part = self._read_range(version, start, min(start + PART_BYTES, version.size_bytes))
                with writing:
                    file.seek(start)
                    file.write(part)

        in_parallel(receive, range(0, version.size_bytes, PART_BYTES))


def _if_match(generation: Generation | None) -> dict[str, Any]:
    return {} if generation is None else {"IfMatch": generation}


def _is_unmet_condition(error: ClientError) -> bool:
    # AWS gives these codes for If-Match on a missing object, and for an upload that is already complete.
    return status_of(error) == 412 or code_of(error) in ("NoSuchKey", "NoSuchUpload")
