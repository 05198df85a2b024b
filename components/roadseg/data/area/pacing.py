"""When the next request to a service may start."""

import threading
import time
from concurrent.futures import CancelledError
from email.utils import mktime_tz, parsedate_tz


class Pacer:
    """Shared by the threads that call one service. Setting `stop` ends every wait."""

    def __init__(self, requests_per_second: float, stop: threading.Event) -> None:
        self._interval_s = 1 / requests_per_second
        self._stop = stop
        self._queue = threading.Lock()
        self._guard = threading.Lock()
        self._next_start = 0.0

    def wait_turn(self) -> None:
        # Only the first in the queue watches the clock, which `pause` may move on meanwhile.
        with self._queue:
            while (wait_s := self._next_start - time.monotonic()) > 0:
                self.sleep(wait_s)
            self.sleep(0)
            self.pause(self._interval_s)

    def pause(self, seconds: float) -> None:
        """Hold back every thread."""
        with self._guard:
            self._next_start = max(self._next_start, time.monotonic() + seconds)

    def sleep(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise CancelledError


def retry_after_s(header: str) -> float:
    """Retry-After is a number of seconds or a date. 0 if it is neither."""
    if date := parsedate_tz(header):
        return max(mktime_tz(date) - time.time(), 0)
    return float(header) if header.isdecimal() else 0
