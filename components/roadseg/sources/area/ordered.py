"""Run work on threads and take the results in order, with a bounded amount under way."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_order(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], room: Callable[[], int]
) -> Iterator[Result]:
    """`room` gives the most items that may be begun and not yet taken. The results end when it is 0."""
    waiting = iter(items)
    begun: deque[Future[Result]] = deque()
    while True:
        begun.extend(pool.submit(work, item) for item in islice(waiting, max(room() - len(begun), 0)))
        if not begun:
            return
        yield begun.popleft().result()
