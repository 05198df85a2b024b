"""Checkpoints of an unfinished training: KEY/NNNNN.npz, one file an epoch, the newest two kept.

A file holds `progress` (JSON as bytes), `state_N` (the network's and optimizer's variables) and `best_N`
(the best weights so far). It is whole in itself and written atomically, so two runs with one key, which
compute the same thing, can share a folder. The key covers data, settings, seed and code.
"""

import logging
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadseg import storage
from roadseg.errors import InputError
from roadseg.storage import temporary_folder

log = logging.getLogger(__name__)
KEPT = 2


class Checkpoint(NamedTuple):
    progress: bytes
    state: list[np.ndarray]
    best: list[np.ndarray]


class Checkpoints:
    def __init__(self, root: storage.Uri, key: str) -> None:
        self.folder = storage.join(root, key)

    def save(self, epoch: int, checkpoint: Checkpoint) -> None:
        arrays = {"progress": np.frombuffer(checkpoint.progress, np.uint8)}
        arrays |= {f"state_{index}": array for index, array in enumerate(checkpoint.state)}
        arrays |= {f"best_{index}": array for index, array in enumerate(checkpoint.best)}
        name = f"{epoch:05}.npz"
        with temporary_folder() as folder:
            np.savez(folder / name, allow_pickle=False, **arrays)
            storage.put_file(folder / name, storage.join(self.folder, name))
        for old in [other for other in self._names() if other <= name][:-KEPT]:
            storage.remove(storage.join(self.folder, old))

    def latest(self) -> Checkpoint | None:
        for name in reversed(self._names()):
            try:
                with storage.local_copy(storage.join(self.folder, name)) as path:
                    return _read(path)
            # InputError: another run removed it since the listing.
            except (zipfile.BadZipFile, EOFError, ValueError, InputError, FileNotFoundError):
                log.warning("Checkpoint %s is damaged or gone; going back to the one before", name)
        return None

    def clear(self, *, keep_last: bool) -> None:
        kept = self._names()[-1:] if keep_last else []
        for name in set(storage.list_files(self.folder)).difference(kept):
            storage.remove(storage.join(self.folder, name))

    def _names(self) -> list[str]:
        return [name for name in storage.list_files(self.folder) if name.endswith(".npz")]


def _read(path: Path) -> Checkpoint:
    with path.open("rb") as file, np.load(file) as arrays:
        state, best = ([arrays[name] for name in arrays if name.startswith(p)] for p in ("state_", "best_"))
        return Checkpoint(arrays["progress"].tobytes(), state, best)
