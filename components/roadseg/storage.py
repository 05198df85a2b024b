"""Files by URI: a local path or gs://bucket/name."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roadseg.errors import InputError

Uri = str | Path


def is_remote(uri: Uri) -> bool:
    return str(uri).startswith("gs://")


def join(uri: Uri, *names: str) -> str:
    return "/".join([str(uri).rstrip("/"), *names])


def exists(uri: Uri) -> bool:
    return Path(uri).exists()


def read_bytes(uri: Uri) -> bytes:
    try:
        return Path(uri).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {uri}: {error.strerror}. Check the path.") from None


def write_bytes(uri: Uri, content: bytes) -> None:
    """Replace the file atomically."""
    Path(uri).parent.mkdir(parents=True, exist_ok=True)
    Path(f"{uri}.part").write_bytes(content)
    Path(f"{uri}.part").replace(uri)


def list_files(uri: Uri) -> list[str]:
    """Sorted names of the files below a folder, relative to it; none if it is absent."""
    return sorted(p.relative_to(uri).as_posix() for p in Path(uri).rglob("*") if p.is_file())


def remove(uri: Uri) -> None:
    """Remove one file, if it is there."""
    Path(uri).unlink(missing_ok=True)


def put_file(path: Path, uri: Uri) -> None:
    """Copy a local file to a URI atomically."""
    Path(uri).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, f"{uri}.part")
    Path(f"{uri}.part").replace(uri)


@contextmanager
def local_copy(uri: Uri) -> Iterator[Path]:
    """A file or folder as a local path, to be read only."""
    if not Path(uri).exists():
        raise InputError(f"{uri} does not exist. Check the path.")
    yield Path(uri)
