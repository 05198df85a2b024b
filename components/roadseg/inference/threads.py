"""Work on a few images at once: decoding, encoding and GDAL all release the interpreter's lock."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from roadseg.sources.area.ordered import in_order
from roadseg.threads import MAX_THREADS, thread_pool

Item = TypeVar("Item")
Result = TypeVar("Result")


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
