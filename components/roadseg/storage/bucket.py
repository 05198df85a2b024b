"""What the bucket stores share: a prefix read as a folder, checked downloads, and staging on a disk."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Generic, TypeVar

from roadseg.errors import InputError, RoadsegError, TransientError
from roadseg.storage.address import Address, has_odd_part, parse
from roadseg.storage.base import BOOKKEEPING, Entry, Generation, Wanted, in_parallel, is_bookkeeping
from roadseg.storage.disk import needing_space
from roadseg.storage.ranges import open_ranged
from roadseg.storage.scratch import temporary_folder

DOWNLOAD_ATTEMPTS = 3
UPLOAD_MARK = "roadseg-upload"
"""Metadata with a unique id for each upload, by which a retry after a lost reply knows its own object."""

Version = TypeVar("Version")
"""A service's description of one version of an object."""


class ReplacedError(RoadsegError):
    def __init__(self, uri: object) -> None:
        super().__init__(f"{uri} was replaced or deleted while it was being read. Run the command again.")


def no_such_bucket(uri: object) -> InputError:
    return InputError(f"Cannot reach {uri}: there is no such bucket. Check its name.")


class Bucket(ABC, Generic[Version]):
    """A Store built on a service's few requests. A read raises ReplacedError if its object is replaced."""

    @abstractmethod
    def _look_up(self, address: Address) -> Version | None: ...

    @abstractmethod
    def _list(self, prefix: Address, limit: int | None) -> Iterator[tuple[str, Version]]:
        """Objects by their full names. The caller will take no more than `limit`."""

    @abstractmethod
    def _entry(self, version: Version, name: str) -> Entry: ...

    @abstractmethod
    def _read_range(self, version: Version, start: int, end: int) -> bytes: ...

    @abstractmethod
    def _receive(self, version: Version, file: BinaryIO) -> bool:
        """Fill an empty, readable file. False if the checksum is wrong."""

    @abstractmethod
    def write(self, source: BinaryIO, uri: str, generation: Generation | None = None) -> Generation: ...

    @abstractmethod
    def remove(self, uri: str, generation: Generation | None = None) -> None: ...

    def stat(self, uri: str) -> Entry | None:
        version = self._find(uri)
        return None if version is None else self._entry(version, PurePosixPath(uri).name)

    def exists(self, uri: str) -> bool:
        return self._find(uri) is not None or any(self._below(uri, limit=1))

    def walk(self, uri: str, wanted: Wanted) -> Iterator[Entry]:
        return (self._entry(version, name) for name, version in self._files_below(uri) if wanted(name))

    def read_bytes(self, uri: str) -> bytes:
        return self._read_whole(uri, self._require(uri))

    def open_read(self, uri: str) -> BinaryIO:
        return self._open(uri, self._require(uri))

    def get_file(self, uri: str, path: Path) -> None:
        self._save(uri, self._require(uri), path)

    @contextmanager
    def local_copy(self, uri: str) -> Iterator[Path]:
        versions = dict(self._files_below(uri))
        if not versions:
            if (version := self._find(uri)) is None:
                raise InputError(f"{uri} does not exist. Check the path.")
            versions = {"": version}
        folders = {parent.as_posix() for name in versions for parent in PurePosixPath(name).parents}
        if clashes := sorted(folders & versions.keys()):
            raise InputError(f"{clashes[0]!r} in {uri} is both an object and a folder. Rename one of them.")
        with temporary_folder() as folder:
            copy = folder / PurePosixPath(uri).name

            def save(name: str) -> None:
                self._save(f"{uri.rstrip('/')}/{name}" if name else uri, versions[name], copy / name)

            with needing_space(folder.parent):
                in_parallel(save, versions)
            yield copy

    def move_in(self, path: Path, uri: str, generation: Generation) -> Generation:
        with path.open("rb") as source:
            return self.write(source, uri, generation)

    @contextmanager
    def staging(self, folder: str, name: str) -> Iterator[Path]:
        # A write now tells of a missing bucket or permission before the long work, and needs no other right.
        probe = f"{folder.rstrip('/')}/{BOOKKEEPING}probe"
        self.write(io.BytesIO(), probe)
        self.remove(probe)
        with temporary_folder() as staged, needing_space(staged.parent):
            yield staged

    def _find(self, uri: str) -> Version | None:
        address = parse(uri)
        return self._look_up(address) if address.name and not address.name.endswith("/") else None

    def _require(self, uri: str) -> Version:
        if (version := self._find(uri)) is None:
            raise InputError(f"Cannot read {uri}: no such object. Check the path.")
        return version

    def _below(self, uri: str, limit: int | None = None) -> Iterator[tuple[str, Version]]:
        address = parse(uri)
        folder = address.name.rstrip("/")
        prefix = folder and f"{folder}/"  # Without the slash, run1 would match run10.
        for name, version in self._list(address._replace(name=prefix), limit):
            yield name.removeprefix(prefix), version

    def _files_below(self, uri: str) -> Iterator[tuple[str, Version]]:
        for name, version in self._below(uri):
            # Web consoles mark a folder with an empty object whose name ends in a slash.
            if not name or name.endswith("/") or is_bookkeeping(name):
                continue
            if has_odd_part(name):
                raise InputError(
                    f"The object {name!r} in {uri} has '..', '.' or an empty part in its name, so it cannot "
                    "be a file of that folder. Rename or delete it."
                )
            yield name, version

    def _open(self, uri: str, version: Version) -> BinaryIO:
        size_bytes = self._entry(version, "").size_bytes
        read_whole = partial(self._read_whole, uri, version)
        return open_ranged(size_bytes, partial(self._read_range, version), read_whole)

    def _read_whole(self, uri: str, version: Version) -> bytes:
        content = io.BytesIO()
        self._download(uri, version, content)
        return content.getvalue()

    def _save(self, uri: str, version: Version, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w+b") as file:
            self._download(uri, version, file)

    def _download(self, uri: str, version: Version, file: BinaryIO) -> None:
        for _ in range(DOWNLOAD_ATTEMPTS):
            file.seek(0)
            file.truncate()
            if self._receive(version, file):
                return
        raise TransientError(
            f"{uri} arrived with a wrong checksum {DOWNLOAD_ATTEMPTS} times. Check the connection and any "
            "proxy."
        )
