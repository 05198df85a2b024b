"""The local runner's folder, normally RUN/.work.

roadseg.txt                 marks the folder as ours
steps/                      kfp's pipeline root, with the steps' artifacts
cache/                      kfp's cache: for each finished step, a JSON file that names its artifacts
checkpoints/, fetched/      the pipeline's `work`: what a step that is cut short goes on from
tmp/                        the steps' temporary files, which a run holds locked
arguments.json, run.log     the last run's parameters, and all that kfp and its steps printed
"""

import hashlib
import json
import logging
import os
import shutil
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from roadseg import storage
from roadseg.artifacts.destination import check_destination
from roadseg.artifacts.publishing import WORK
from roadseg.artifacts.run import CONFIG
from roadseg.data.area.cache import DAY_S, IMAGERY_DAYS
from roadseg.data.files.content_digest import content_digest
from roadseg.errors import InputError, RoadsegError
from roadseg.storage import exclusive_folder
from roadseg_pipelines.step import CHECKPOINTS, DIGEST, FROM_SERVICE

RESULTS_KEPT = 2
"""How many cached results of each step are kept, besides the one that a run is about to make."""
CHECKPOINT_DAYS = 7
_NOTE = (
    "roadseg keeps finished steps and checkpoints here. Deleting the folder only costs a rerun its time.\n"
)

log = logging.getLogger(__name__)


class WorkFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.steps, self.cache, self.tmp = path / "steps", path / "cache", path / "tmp"
        self.arguments, self.log = path / "arguments.json", path / "run.log"

    def tidy(self) -> None:
        """Forget results that are changed, stale or long unused, and delete what no finished step owns."""
        kept: set[Path] = set()
        newer: Counter[frozenset[tuple[str, ...]]] = Counter()
        for entry in sorted(self.cache.glob("*.json"), key=lambda entry: -entry.stat().st_mtime_ns):
            artifacts = self._sound_artifacts(entry)
            # An artifact lies at steps/START_OF_ITS_RUN/[BRANCH/]STEP/OUTPUT.
            step = frozenset(path.relative_to(self.steps).parts[1:] for path in artifacts or ())
            if artifacts is None or newer[step] >= RESULTS_KEPT:
                entry.unlink()
            else:
                newer[step] += 1
                kept.update(artifacts)
        _remove_except(self.steps, kept, {parent for path in kept for parent in path.parents})

    def mark_used(self, key_prefixes: Iterable[str]) -> None:
        for prefix in key_prefixes:
            for entry in self.cache.glob(f"{prefix}*.json"):
                entry.touch()

    def _sound_artifacts(self, entry: Path) -> list[Path] | None:
        try:
            outputs = self._outputs_here(entry)
            digests = {Path(output["uri"]): output["metadata"][DIGEST] for output in outputs}
        except (ValueError, KeyError):
            return None
        if any(not path.exists() or content_digest(str(path)) != digest for path, digest in digests.items()):
            return None
        if any(output["metadata"].get(FROM_SERVICE) and _is_stale(output["uri"]) for output in outputs):
            log.info("The area was fetched over %d days ago, so it will be fetched again.", IMAGERY_DAYS)
            return None
        return list(digests)

    def _outputs_here(self, entry: Path) -> list[dict[str, Any]]:
        """An entry's artifacts. If the folder was moved or copied, the entry is pointed at those in it."""
        content = json.loads(entry.read_bytes())
        outputs = [output for output in content.values() if isinstance(output, dict)]
        moved = [output for output in outputs if not Path(output["uri"]).is_relative_to(self.steps)]
        for output in moved:
            output["uri"] = storage.join(self.steps, output["uri"].rpartition(f"/{self.steps.name}/")[2])
        if moved:
            used = entry.stat()
            storage.write_bytes(entry, json.dumps(content).encode())
            os.utime(entry, ns=(used.st_atime_ns, used.st_mtime_ns))
        return outputs


@contextmanager
def claim_work(out: str, kind: str) -> Iterator[WorkFolder]:
    """The work folder of a run that writes an artifact of `kind` to `out`, locked against other runs."""
    check_destination(out, kind, spared=[CONFIG])  # Whether that may stay depends on the settings.
    work = WorkFolder(_location(out))
    note = work.path / "roadseg.txt"
    if work.path.is_dir() and any(work.path.iterdir()) and not note.exists():
        raise InputError(f"{work.path} holds files that roadseg did not write. Choose another --out.")
    work.path.mkdir(parents=True, exist_ok=True)
    note.write_text(_NOTE)
    with ExitStack() as stack:
        try:
            stack.enter_context(exclusive_folder(work.tmp))
        except BlockingIOError:
            raise RoadsegError(
                f"Another run is writing to {out}. Wait for it, or choose another --out."
            ) from None
        work.steps.mkdir(exist_ok=True)
        yield work


def drop_abandoned_checkpoints(out: str) -> None:
    """Delete old checkpoints. A trainer deletes its own, unless its settings changed before it finished."""
    folder = storage.join(out, WORK, CHECKPOINTS)
    for entry in storage.walk(folder):
        if time.time() - entry.modified_s > CHECKPOINT_DAYS * DAY_S:
            storage.remove(storage.join(folder, entry.name))


def _is_stale(artifact: str) -> bool:
    return any(time.time() - entry.modified_s > IMAGERY_DAYS * DAY_S for entry in storage.walk(artifact))


def _location(out: str) -> Path:
    if not storage.is_remote(out):
        return Path(out, WORK).resolve()
    # kfp.local cannot use a bucket as its root.
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve()
    return cache / "roadseg" / "runs" / hashlib.sha256(out.rstrip("/").encode()).hexdigest()[:16]


def _remove_except(folder: Path, kept: set[Path], parents: set[Path]) -> None:
    for path in folder.iterdir():
        if path in parents:
            _remove_except(path, kept, parents)
        elif path in kept:
            continue
        elif path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
