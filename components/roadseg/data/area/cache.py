"""Checked replies, kept so that an interrupted fetch pays for nothing twice.

A reply's body is one file, named by the SHA-256 of its request without keys: FOLDER/ab/abcdef...
The file's date is the reply's.
"""

import hashlib
import logging
import threading
import time
from weakref import WeakValueDictionary

from roadseg import storage
from roadseg.messages import counted

DAY_S = 24 * 3600
ROAD_DAYS = 7
IMAGERY_DAYS = 30
"""How long replies are used. Imagery changes more slowly than road maps do, and may cost money."""

log = logging.getLogger(__name__)


class ReplyCache:
    def __init__(self, folder: storage.Uri) -> None:
        self._folder = folder
        self._locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._guard = threading.Lock()
        self._written: set[str] = set()
        self._reused_days: dict[str, float] = {}

    def lock(self, request: str) -> threading.Lock:
        """Hold it while fetching, as neighbouring samples may want one tile at the same moment."""
        with self._guard:
            return self._locks.setdefault(request, threading.Lock())

    def read(self, request: str, max_days: float) -> bytes | None:
        uri = self._uri(request)
        if (entry := storage.stat(uri)) is None:
            return None
        if uri not in self._written:
            if (days := (time.time() - entry.modified_s) / DAY_S) > max_days:
                return None
            self._reused_days[uri] = days
        return storage.read_bytes(uri)

    def write(self, request: str, body: bytes) -> None:
        uri = self._uri(request)
        storage.write_bytes(uri, body)
        self._written.add(uri)
        self._reused_days.pop(uri, None)

    def log_reuse(self) -> None:
        if self._reused_days:
            log.info(
                "Reused %s from %s, up to %.1f days old. Delete that folder to ask for them again.",
                counted(len(self._reused_days), "answer"),
                self._folder,
                max(0, *self._reused_days.values()),
            )

    def _uri(self, request: str) -> str:
        digest = hashlib.sha256(request.encode()).hexdigest()
        return storage.join(self._folder, digest[:2], digest)
