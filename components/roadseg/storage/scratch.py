"""Working folders that belong to one process at a time, and are cleaned up later if it is killed."""

import fcntl
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = "roadseg-scratch-"


@contextmanager
def _locked(path: Path, wait: bool) -> Iterator[None]:
    # Unlike filelock's, this lock leaves no file in the user's folder. The kernel frees it after a kill.
    while True:
        with path.open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            try:
                current = os.path.samestat(os.fstat(file.fileno()), path.stat())
            except FileNotFoundError:
                current = False
            if not current:  # The last holder deleted the file after we had opened it.
                continue
            try:
                yield
            finally:
                path.unlink(missing_ok=True)
            return


@contextmanager
def exclusive_folder(folder: Path, *, wait: bool = False, mode: int = 0o777) -> Iterator[Path]:
    """An empty folder, deleted afterwards. Raises BlockingIOError if another process has it."""
    with _locked(Path(f"{folder}.lock"), wait):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Like TemporaryDirectory, but it first deletes the ones whose process was killed."""
    root = Path(tempfile.gettempdir())
    for folder in root.glob(f"{PREFIX}*/"):
        with suppress(OSError), exclusive_folder(folder):  # Fails if it is in use, or another user's.
            pass
    with exclusive_folder(root / f"{PREFIX}{uuid.uuid4().hex}", mode=0o700) as folder:
        yield folder
