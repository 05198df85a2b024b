"""Upload an object to S3, whole or in parts. boto3's own transfers cannot make a write conditional."""

import base64
import hashlib
import io
import math
import mimetypes
import secrets
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, BinaryIO

from botocore.exceptions import BotoCoreError, ClientError

from roadseg.storage.address import Address
from roadseg.storage.base import TRANSFER_THREADS, Generation, in_parallel
from roadseg.storage.bucket import UPLOAD_MARK
from roadseg.storage.s3 import Connection

PART_BYTES = 8 << 20
MAX_PARTS = 10_000
NOTED_MD5, NOTED_ETAG = "roadseg-md5", "roadseg-etag"
"""Metadata of an upload in parts, whose ETag is not its MD5. The MD5 holds while the ETag is the same."""
parts_in_memory = threading.BoundedSemaphore(TRANSFER_THREADS)
"""Several files move at once, each in several parts, so the limit is for the whole process."""


def _md5(content: bytes = b"") -> "hashlib._Hash":
    return hashlib.md5(content, usedforsecurity=False)


class Upload:
    """An ETag follows from the content and how it is cut into parts, so a rewrite would keep it.

    An overtaken writer's If-Match would then still hold. So a large file is cut anew each time, and a
    small one goes as a single part if its plain ETag would be `unlike`.
    """

    def __init__(self, source: BinaryIO, address: Address, unlike: Generation | None) -> None:
        self._source, self._address = source, address
        self._reading = threading.Lock()
        size_bytes = source.seek(0, io.SEEK_END)
        self._part_bytes = max(PART_BYTES, math.ceil(size_bytes / MAX_PARTS)) + secrets.randbelow(1 << 20)
        count = max(1, math.ceil(size_bytes / self._part_bytes))
        whole = _md5()
        with ThreadPoolExecutor(1) as pool:  # Hashing twice in a row would take as long as sending.
            apart = (
                pool.map(lambda index: _md5(self._part(index)).digest(), range(count)) if count > 1 else ()
            )
            for index in range(count):
                whole.update(self._part(index))
            self._part_md5s = list(apart) or [whole.digest()]
        self._in_parts = count > 1 or unlike == f'"{whole.hexdigest()}"'
        self.metadata = {UPLOAD_MARK: uuid.uuid4().hex}
        if self._in_parts:
            etag = f"{_md5(b''.join(self._part_md5s)).hexdigest()}-{count}"
            self.metadata |= {NOTED_MD5: whole.hexdigest(), NOTED_ETAG: etag}

    def send(self, connection: Connection, condition: dict[str, Any]) -> str:
        """Returns the object's ETag."""
        address = self._address
        content_type = mimetypes.guess_type(address.name)[0] or "application/octet-stream"
        details = {"Metadata": self.metadata, "ContentType": content_type}
        if not self._in_parts:
            return str(
                connection.call("put_object", address, **self._body(0), **details, **condition)["ETag"]
            )
        upload = {"UploadId": connection.call("create_multipart_upload", address, **details)["UploadId"]}

        def send_part(index: int) -> dict[str, Any]:
            number = {"PartNumber": index + 1}
            with parts_in_memory:
                reply = connection.call("upload_part", address, **upload, **number, **self._body(index))
            return number | {"ETag": reply["ETag"]}

        try:
            parts = {"MultipartUpload": {"Parts": in_parallel(send_part, range(len(self._part_md5s)))}}
            return str(
                connection.call("complete_multipart_upload", address, **upload, **parts, **condition)["ETag"]
            )
        except BaseException:
            # Parts are billed until they are discarded, but the first failure is the one to report.
            with suppress(BotoCoreError, ClientError):
                connection.call("abort_multipart_upload", address, **upload)
            raise

    def _part(self, index: int) -> bytes:
        with self._reading:
            self._source.seek(index * self._part_bytes)
            return self._source.read(self._part_bytes)

    def _body(self, index: int) -> dict[str, Any]:
        return {"Body": self._part(index), "ContentMD5": base64.b64encode(self._part_md5s[index]).decode()}
