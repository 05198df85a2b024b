"""Threads for decoding and file work, which release the interpreter's lock."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from roadseg.hardware import thread_count

# Each thread holds an image, and a pod sees all of its node's cores whatever its own limit.
MAX_THREADS = 8


@contextmanager
def thread_pool() -> Iterator[Executor]:
    """One thread a core. Work still queued is dropped on leaving, so that Ctrl-C or an error ends it."""
    pool = ThreadPoolExecutor(min(thread_count(), MAX_THREADS))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
