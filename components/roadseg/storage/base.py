"""What the local disk and the buckets have in common."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol, TypeVar

from roadseg.errors import RoadsegError

BOOKKEEPING = ".roadseg-"
"""Names that start like this are locks, unfinished copies and ledgers, never data."""
Generation = int | str
ABSENT = 0
"""The generation of a file that does not exist."""
TRANSFER_THREADS = 10
"""As many as the connections that a `requests` session keeps open."""

Wanted = Callable[[str], bool]
"""Whether a walk is to list a file, or look into a folder, of this relative name."""

Item = TypeVar("Item")
Result = TypeVar("Result")


class OtherWriterError(RoadsegError):
    def __init__(self, uri: object) -> None:
        super().__init__(
            f"Another roadseg process is writing to {uri}. Wait for it to end, or choose another --out."
        )


@dataclass(frozen=True)
class Entry:
    name: str
    size_bytes: int
    generation: Generation
    """Changes whenever the file is replaced."""
    modified_s: float
    """Since 1970."""
    digest: Callable[[], str]
    """Changes with the content, and is mostly its MD5. Reads a local file; a bucket already knows it."""
    md5: Callable[[], str] | None = None
    """For a store whose digest of roadseg's own files may be something else. It may download the file."""

    def has_md5_in(self, md5s: Collection[str]) -> bool:
        return self.digest() in md5s or (self.md5 is not None and self.md5() in md5s)


class Store(Protocol):
    """Given a `generation`, a bucket raises OtherWriterError unless the file is still at it.

    A disk does not compare generations: there, writers keep each other out with `staging`'s lock.
    """

    def stat(self, uri: str) -> Entry | None: ...
    def exists(self, uri: str) -> bool: ...
    def walk(self, uri: str, wanted: Wanted) -> Iterator[Entry]: ...
    def read_bytes(self, uri: str) -> bytes: ...
    def open_read(self, uri: str) -> BinaryIO: ...
    def get_file(self, uri: str, path: Path) -> None: ...
    def local_copy(self, uri: str) -> AbstractContextManager[Path]: ...
    def write(self, source: BinaryIO, uri: str, generation: Generation | None = None) -> Generation: ...
    def move_in(self, path: Path, uri: str, generation: Generation) -> Generation: ...
    def remove(self, uri: str, generation: Generation | None = None) -> None: ...
    def staging(self, folder: str, name: str) -> AbstractContextManager[Path]: ...


def is_bookkeeping(name: str) -> bool:
    return any(part.startswith(BOOKKEEPING) for part in name.split("/"))


def in_the_way_of(names: Collection[str]) -> Wanted:
    """Selects these names, all that lies below them, and the folders that lead to them."""
    exact = set(names)
    reached = exact.union(*map(folders_of, exact))
    return lambda name: name in reached or not exact.isdisjoint(folders_of(name))


def folders_of(name: str) -> list[str]:
    return [name[:end] for end, character in enumerate(name) if character == "/"]


def md5_of(file: BinaryIO) -> str:
    """MD5, as a bucket lists that for its objects. It only detects changes, and is not for security."""
    md5 = hashlib.md5(usedforsecurity=False)
    while chunk := file.read(1 << 20):
        md5.update(chunk)
    return md5.hexdigest()


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return md5_of(file)


def in_parallel(job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The first failure cancels the jobs that have not begun."""
    with ThreadPoolExecutor(TRANSFER_THREADS) as pool:
        return list(pool.map(job, items))
