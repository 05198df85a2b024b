"""The store for local paths."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from roadseg.errors import InputError, RoadsegError
from roadseg.storage.base import (
    BOOKKEEPING,
    Entry,
    Generation,
    OtherWriterError,
    Wanted,
    digest_of,
    is_bookkeeping,
)
from roadseg.storage.scratch import exclusive_folder

OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
NUMPY_SHORT_WRITE = re.compile(r"\d+ requested and \d+ written")
FULL_BELOW_BYTES = 1 << 20


@contextmanager
def _reading(uri: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or uri}: {error.strerror}. Check the path.") from None


def _is_out_of_space(error: Exception, folder: str | Path) -> bool:
    if isinstance(error, OSError) and (error.errno in OUT_OF_SPACE or NUMPY_SHORT_WRITE.match(str(error))):
        return True
    # GDAL and HDF5 raise errors of their own, so the disk has to be asked.
    with suppress(OSError):
        usage = shutil.disk_usage(folder)
        return not isinstance(error, RoadsegError) and usage.free < FULL_BELOW_BYTES < usage.total
    return False


@contextmanager
def needing_space(folder: str | Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not _is_out_of_space(error, folder):
            raise
        raise RoadsegError(
            f"There is no space left to write in {folder} ({error}). Free some disk space and run the "
            "command again."
        ) from None


@contextmanager
def _writing(uri: object) -> Iterator[None]:
    try:
        with needing_space(Path(str(uri)).parent):
            yield
    except BlockingIOError:
        raise OtherWriterError(uri) from None
    except OSError as error:
        raise InputError(f"Cannot write to {uri}: {error.strerror}. Choose another path.") from None


def _entry(path: Path, name: str) -> Entry:
    def digest() -> str:
        with _reading(path):
            return digest_of(path)

    # A broken link is listed, so that its reader names it instead of leaving it out.
    status = path.stat() if path.exists() else path.lstat()
    return Entry(name, status.st_size, status.st_ino, status.st_mtime, digest)


def _walk(folder: Path, prefix: str, above: frozenset[Path], wanted: Wanted) -> Iterator[Entry]:
    real = folder.resolve()
    if real in above:  # A link to a folder above it.
        return
    for child in list(os.scandir(folder)):
        if is_bookkeeping(child.name) or child.name == "lost+found" or not wanted(prefix + child.name):
            continue
        with suppress(FileNotFoundError):  # Deleted since the folder was read.
            if child.is_dir():
                yield from _walk(Path(child), f"{prefix}{child.name}/", above | {real}, wanted)
            elif child.is_file() or child.is_symlink():
                yield _entry(Path(child), prefix + child.name)


class Disk:
    def stat(self, uri: str) -> Entry | None:
        with _reading(uri):
            return _entry(Path(uri), Path(uri).name) if Path(uri).is_file() else None

    def exists(self, uri: str) -> bool:
        with _reading(uri):
            return Path(uri).exists()

    def walk(self, uri: str, wanted: Wanted) -> Iterator[Entry]:
        with _reading(uri):
            if Path(uri).is_dir():
                yield from _walk(Path(uri), "", frozenset(), wanted)

    def read_bytes(self, uri: str) -> bytes:
        with _reading(uri):
            return Path(uri).read_bytes()

    def open_read(self, uri: str) -> BinaryIO:
        with _reading(uri):
            return Path(uri).open("rb")

    def get_file(self, uri: str, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with self.open_read(uri) as source, path.open("wb") as file:
            shutil.copyfileobj(source, file)

    @contextmanager
    def local_copy(self, uri: str) -> Iterator[Path]:
        if not self.exists(uri):
            raise InputError(f"{uri} does not exist. Check the path.")
        yield Path(uri)

    def write(self, source: BinaryIO, uri: str, generation: Generation | None = None) -> int:
        path = Path(uri)
        with _writing(uri):
            path.parent.mkdir(parents=True, exist_ok=True)
            with exclusive_folder(path.with_name(f"{BOOKKEEPING}copy-{path.name}"), wait=True) as folder:
                with (folder / "part").open("wb") as part:
                    shutil.copyfileobj(source, part)
                    part.flush()
                    os.fsync(part.fileno())
                return (folder / "part").replace(path).stat().st_ino

    def move_in(self, path: Path, uri: str, generation: Generation) -> int:
        target = Path(uri)
        with _writing(uri):
            target.parent.mkdir(parents=True, exist_ok=True)
            return path.replace(target).stat().st_ino

    def remove(self, uri: str, generation: Generation | None = None) -> None:
        with _writing(uri):
            Path(uri).unlink(missing_ok=True)

    @contextmanager
    def staging(self, folder: str, name: str) -> Iterator[Path]:
        """Inside the target folder, so that publishing only renames, even if that is a mount point."""
        with ExitStack() as stack:
            with _writing(Path(folder, name)):
                if not Path(folder).is_dir():
                    Path(folder).mkdir(parents=True, exist_ok=True)
                    if not name:  # A file's folder may be shared with other writers.
                        stack.callback(remove_if_empty, Path(folder))
                staged = stack.enter_context(exclusive_folder(Path(folder, f"{BOOKKEEPING}new-{name}")))
            with needing_space(folder):
                yield staged


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
