"""What every artifact shares: a folder whose manifest.json names its kind, format version and files.

`files` gives each file's size and `checksums` its CRC32C, by which damage is detected. A nested artifact
checks its own files, so the outer one lists only the nested manifest.
"""

import hashlib
import json
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from roadseg import storage
from roadseg.artifacts.integrity import checksum_of, find_faults
from roadseg.artifacts.ledger import refuse_unfinished
from roadseg.artifacts.migrations import can_upgrade, upgraded
from roadseg.errors import InputError
from roadseg.messages import some_of

MANIFEST = "manifest.json"
REMAKE = "Copy it again, or delete it and rerun the step that made it."
_ONCE_ONLY_ROADS = ("dataset", "shards", "model", "predictions", "masks")  # 0.2.0 stored no schema.


class _Header(BaseModel):
    kind: str
    version: int
    files: dict[str, int] = {}
    checksums: dict[str, str] = {}
    labels: dict[str, object] = {}


def _content(folder: storage.Uri) -> bytes | None:
    uri = storage.join(folder, MANIFEST)
    return None if storage.file_size(uri) is None else storage.read_bytes(uri)


def _header(folder: storage.Uri, content: bytes) -> _Header | None:
    try:
        return _Header.model_validate_json(content)
    except ValidationError as error:
        # Other tools write a manifest.json too, but ours starts with its kind.
        if error.errors()[0]["type"] == "json_invalid" and b'{\n "kind"'.startswith(content[:9]):
            raise InputError(f"{storage.join(folder, MANIFEST)} is cut off or damaged. {REMAKE}") from None
        return None


def kind_of(uri: storage.Uri) -> str | None:
    """The kind of the artifact at a URI, or None if there is none.

    A half-published folder raises InputError, so that it is not taken for a plain folder of images.
    """
    content = _content(uri)
    if content is None:
        refuse_unfinished(uri)
        return None
    header = _header(uri, content)
    return header.kind if header else None


def task_in(uri: storage.Uri) -> str | None:
    """The task of the artifact at a URI, if there is one that has labels. Its files are not checked."""
    content = None if storage.file_size(uri) is not None else _content(uri)
    header = None if content is None else _header(uri, content)
    if header and header.labels:
        return str(header.labels.get("kind"))
    return "roads" if header and header.kind in _ONCE_ONLY_ROADS else None


class Manifest(BaseModel):
    """Each artifact's module subclasses this, with its own KIND, VERSION and fields."""

    model_config = ConfigDict(frozen=True)
    KIND: ClassVar[str]
    VERSION: ClassVar[int]
    """Raise it with every change to the fields or files, and add the step to `migrations`."""
    OPTIONAL: ClassVar[tuple[str, ...]] = ()
    """Patterns of the files that no reader needs, which users may edit or delete."""

    @classmethod
    def read(cls, folder: storage.Uri) -> Self:
        """The manifest of a whole artifact of this kind, in a format version that can be read."""
        content = _content(folder)
        header = None if content is None else _header(folder, content)
        if content is None or header is None:
            if not storage.exists(folder):
                raise InputError(f"{folder} does not exist. Check the path.")
            raise InputError(
                f"{folder} is not a finished {cls.KIND} artifact: it has no {MANIFEST} from roadseg. "
                "Check the path, or rerun the step that makes it."
            )
        if header.kind != cls.KIND:
            raise InputError(
                f"{folder} is an artifact of kind '{header.kind}'. Give one of kind '{cls.KIND}'."
            )
        if not can_upgrade(cls.KIND, header.version, cls.VERSION):
            fix = "Upgrade roadseg" if header.version > cls.VERSION else "Rerun the step that made it"
            raise InputError(
                f"{folder} has {cls.KIND} format {header.version}, and this roadseg writes format "
                f"{cls.VERSION}. {fix}."
            )
        if faults := find_faults(folder, MANIFEST, header.files, header.checksums):
            raise InputError(f"{folder} is incomplete or was changed: {some_of(faults)}. {REMAKE}")
        try:
            return cls.model_validate(upgraded(json.loads(content), cls.VERSION))
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, fault['loc']))} ({fault['msg']})" for fault in error.errors()]
        except (KeyError, TypeError) as error:  # From a migration.
            faults = [str(error)]
        raise InputError(f"{storage.join(folder, MANIFEST)} has bad values: {some_of(faults)}. {REMAKE}")

    def write(self, folder: Path) -> None:
        """Call last, in a folder that `new_artifact` gave or one below it."""
        sizes = storage.file_sizes(folder)
        sizes.pop(MANIFEST, None)
        nested = tuple(name.removesuffix(MANIFEST) for name in sizes if is_manifest(name))
        files = {
            name: size
            for name, size in sizes.items()
            if (is_manifest(name) or not name.startswith(nested))
            and not any(fnmatchcase(name, pattern) for pattern in self.OPTIONAL)
        }
        content = {"kind": self.KIND, "version": self.VERSION} | self.model_dump(mode="json")
        content |= {"files": files, "checksums": {name: checksum_of(folder / name) for name in files}}
        (folder / MANIFEST).write_text(json.dumps(content, indent=1))


def is_manifest(name: str) -> bool:
    return PurePosixPath(name).name == MANIFEST


def manifest_digest(folder: storage.Uri) -> str:
    """Identifies an artifact wherever it lies."""
    return hashlib.sha256(storage.read_bytes(storage.join(folder, MANIFEST))).hexdigest()
