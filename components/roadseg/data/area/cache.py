"""Checked replies, kept so that an interrupted fetch pays for nothing twice.

A reply's body is one file, named by the SHA-256 of its request without keys: FOLDER/ab/abcdef...
"""

import hashlib
import threading
from weakref import WeakValueDictionary

from roadseg import storage


class ReplyCache:
    def __init__(self, folder: storage.Uri) -> None:
        self._folder = folder
        self._locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._guard = threading.Lock()

    def lock(self, request: str) -> threading.Lock:
        """Hold it while fetching, as neighbouring samples may want one tile at the same moment."""
        with self._guard:
            return self._locks.setdefault(request, threading.Lock())

    def read(self, request: str) -> bytes | None:
        uri = self._uri(request)
        return storage.read_bytes(uri) if storage.exists(uri) else None

    def write(self, request: str, body: bytes) -> None:
        storage.write_bytes(self._uri(request), body)

    def _uri(self, request: str) -> str:
        digest = hashlib.sha256(request.encode()).hexdigest()
        return storage.join(self._folder, digest[:2], digest)
