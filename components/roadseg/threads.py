"""Threads for decoding and file work, which release the interpreter's lock."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import Generic, TypeVar

from roadseg.errors import InputError
from roadseg.hardware import thread_count

# Each thread holds an image, and a pod sees all of its node's cores whatever its own limit.
MAX_THREADS = 8

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def thread_pool(most: int = MAX_THREADS) -> Iterator[Executor]:
    """One thread a core. Work still queued is dropped on leaving, so that Ctrl-C or an error ends it."""
    pool = ThreadPoolExecutor(min(thread_count(), most))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def each(
    work: Callable[[Item], Result], items: Sequence[Item], interrupt: Callable[[], None] = lambda: None
) -> Iterator[Result]:
    """The results, in order. After an error or Ctrl-C, `interrupt` can end the work that has begun."""
    if len(items) == 1:  # One large scene stays in this thread, where Ctrl-C stops it at once.
        yield work(items[0])
        return
    with thread_pool() as pool:
        try:
            yield from in_order(pool, work, items, lambda: 2 * MAX_THREADS)
        finally:
            interrupt()


def in_order(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], room: Callable[[], int]
) -> Iterator[Result]:
    """`room` gives the most items that may be submitted but not yet yielded. Iteration ends when it is 0."""
    waiting = iter(items)
    begun: deque[Future[Result]] = deque()
    while True:
        begun.extend(pool.submit(work, item) for item in islice(waiting, max(room() - len(begun), 0)))
        if not begun:
            return
        yield begun.popleft().result()


class Once(Generic[Result]):
    """A result that the first thread to ask works out for all. They all get its refusal, too."""

    def __init__(self, work: Callable[[], Result]) -> None:
        self._work = work
        self._lock = threading.Lock()
        self._outcome: list[Result] | str = []

    def __call__(self) -> Result:
        with self._lock:
            if not self._outcome:
                try:
                    self._outcome = [self._work()]
                except InputError as error:
                    self._outcome = str(error)
        if isinstance(self._outcome, str):
            raise InputError(self._outcome)
        return self._outcome[0]
