"""What every artifact shares: a folder whose manifest.json names its kind and format version."""

import json
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict

from roadseg import storage
from roadseg.errors import InputError

MANIFEST = "manifest.json"


def kind_of(uri: storage.Uri) -> str | None:
    """The kind of the artifact at a URI, or None if there is none."""
    if not storage.exists(storage.join(uri, MANIFEST)):
        return None
    return json.loads(storage.read_bytes(storage.join(uri, MANIFEST))).get("kind")


class Manifest(BaseModel):
    """Each artifact's module subclasses this, with its own KIND, VERSION and fields."""

    model_config = ConfigDict(frozen=True)
    KIND: ClassVar[str]
    VERSION: ClassVar[int]

    @classmethod
    def read(cls, folder: storage.Uri) -> Self:
        if kind_of(folder) != cls.KIND:
            raise InputError(f"{folder} is not a finished {cls.KIND} artifact.")
        return cls.model_validate_json(storage.read_bytes(storage.join(folder, MANIFEST)))

    def write(self, folder: Path) -> None:
        """Call last, in a folder that `new_artifact` gave or one below it."""
        content = {"kind": self.KIND, "version": self.VERSION} | self.model_dump(mode="json")
        (folder / MANIFEST).write_text(json.dumps(content, indent=1))
