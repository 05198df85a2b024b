"""Zips, unpacked within limits and never outside their folder."""

import lzma
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

from roadseg import storage
from roadseg.data.files.parts import copy_image
from roadseg.errors import InputError, RoadsegError
from roadseg.geo.opening import RASTER_SUFFIXES
from roadseg.paths import suffix_of
from roadseg.storage import temporary_folder

MAX_ENTRIES = 1_000_000
# Images hardly compress, and blank masks do so a thousandfold: only large archives are held to a ratio.
MAX_EXPANSION = 100
ALWAYS_ALLOWED_BYTES = 2**29
_ENCRYPTED_FLAG, _UTF8_FLAG = 0x1, 0x800
JUNK = {"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "@eadir"}


def is_junk(path: str) -> bool:
    """Whether a relative path is hidden, or something that a file manager left."""
    return any(part.startswith(".") or part.lower() in JUNK for part in PurePosixPath(path).parts)


@contextmanager
def unpacked(uri: storage.Uri, *, download: bool) -> Iterator[str]:
    """A zip as a local folder, and anything else as it is. Errors name files as the user knows them."""
    is_zip = str(uri).lower().endswith(".zip")
    if not is_zip and not download:
        yield str(uri)
        return
    with _local_copy(str(uri)) as local, temporary_folder() as scratch:
        root = scratch if is_zip and local.is_file() else local
        if root == scratch:
            _extract(local, scratch, str(uri))
        try:
            yield str(root)
        except InputError as error:
            if root != scratch and not storage.is_remote(uri):
                raise
            raise InputError(str(error).replace(str(root), str(uri).rstrip("/"))) from None


@contextmanager
def _local_copy(uri: str) -> Iterator[Path]:
    """A lone image in a bucket comes with its sidecars and tiles."""
    if storage.is_remote(uri) and suffix_of(uri) in RASTER_SUFFIXES and storage.file_size(uri) is not None:
        with temporary_folder() as folder:
            copy = folder / PurePosixPath(uri).name
            copy_image(uri, copy)
            yield copy
    else:
        with storage.local_copy(uri) as local:
            yield local


def _extract(path: Path, folder: Path, shown: str) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(archive, path.stat().st_size, folder, shown)
            for entry in archive.infolist():
                # Older Windows tools separate folders with backslashes.
                name = PureWindowsPath(_name_of(entry))
                if name.anchor or ".." in name.parts:
                    raise InputError(f"{shown} has an entry outside itself ({entry.filename}). Zip it again.")
                if not entry.filename.endswith(("/", "\\")) and not is_junk(name.as_posix()):
                    _extract_entry(archive, entry, folder.joinpath(*name.parts), shown)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeDecodeError) as error:
        raise InputError(f"{shown} is cut off or not a zip ({error}). Download or zip it again.") from None
    except NotImplementedError as error:
        raise InputError(
            f"{shown} cannot be unpacked here ({error}). Unpack it and give the folder."
        ) from None


def _name_of(entry: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so, and zipfile then reads them in DOS's code page."""
    if not entry.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _extract_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, target: Path, shown: str) -> None:
    if entry.flag_bits & _ENCRYPTED_FLAG:
        raise InputError(f"{shown} is protected by a password. Unpack it and give the folder.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(entry) as source, target.open("xb") as copy:
            shutil.copyfileobj(source, copy, 2**20)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{shown} holds {entry.filename} twice. Zip it again with one of them.") from None


def _check_size(archive: zipfile.ZipFile, packed_bytes: int, folder: Path, shown: str) -> None:
    # zipfile never yields more of an entry than its stated size, so the sum can be trusted.
    entries = archive.infolist()
    size = sum(entry.file_size for entry in entries)
    if len(entries) > MAX_ENTRIES or size > max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * packed_bytes):
        raise InputError(
            f"{shown} would unpack to {len(entries):,} files and {size:,} bytes. The limits are "
            f"{MAX_ENTRIES:,} files and {MAX_EXPANSION} times the zip's size. If that is right, unpack it "
            "yourself and give the folder."
        )
    if size > shutil.disk_usage(folder).free:
        raise RoadsegError(f"{folder.parent} has no room for the {size:,} bytes in {shown}. Set TMPDIR.")
