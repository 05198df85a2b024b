"""Work on a few images at once: decoding, encoding and GDAL all release the interpreter's lock."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from roadseg.sources.area.ordered import in_order

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = 4


def each(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """The results, in order."""
    if len(items) == 1:  # One large scene stays in this thread, where Ctrl-C stops it at once.
        yield work(items[0])
        return
    with ThreadPoolExecutor(_THREADS) as pool:
        yield from in_order(pool, work, items, lambda: _THREADS)
