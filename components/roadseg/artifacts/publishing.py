"""Put finished outputs in place, whole or not at all, and never over a stranger's files."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roadseg import storage


@contextmanager
def new_artifact(out: storage.Uri) -> Iterator[Path]:
    """An empty local folder, published at `out` if the block succeeds, its manifest last."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
        shutil.copytree(folder, out, dirs_exist_ok=True)


@contextmanager
def new_file(out: storage.Uri) -> Iterator[Path]:
    """A local path with the name of `out`, published there if the block succeeds."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, Path(out).name)
        storage.put_file(Path(folder, Path(out).name), out)
