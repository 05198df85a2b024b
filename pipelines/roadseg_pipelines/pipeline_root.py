"""What roadseg keeps in a cluster's pipeline root, beside the runs' artifacts.

ROOT/PIPELINE/RUN_ID/STEP/ATTEMPT_ID/OUTPUT             an artifact, as the backend names it
ROOT/roadseg-work/checkpoints, fetched                  the default `work`
ROOT/roadseg-work/cache/PIPELINE/GENERATION/RUN_ID      the URI of a file among that run's artifacts

The backend's cache never expires, and never looks whether a result's files are still there. So every job
carries a generation, which is the id of its first run. A run joins the newest generation only if none
of that generation's runs has lost its files. Otherwise it begins one, and nothing older is reused.
"""

import logging
from collections import defaultdict
from typing import NamedTuple, Self

from roadseg import storage
from roadseg.storage import Entry, in_parallel

WORK = "roadseg-work"

log = logging.getLogger(__name__)


class RunFolder(NamedTuple):
    root: str
    pipeline: str
    run_id: str

    @classmethod
    def of(cls, artifact_uri: str) -> Self:
        root, pipeline, run_id, _step, _attempt, _output = artifact_uri.rsplit("/", 5)
        return cls(root, pipeline, run_id)

    @property
    def work(self) -> str:
        return storage.join(self.root, WORK)

    @property
    def generations(self) -> str:
        return storage.join(self.work, "cache", self.pipeline)


def join_generation(artifact_uri: str, content: bytes) -> str:
    """Write the run's first artifact, as a marker that its files exist. Returns the cache generation."""
    run = RunFolder.of(artifact_uri)
    # The launcher would upload it only after this step, when another run may already have looked for it.
    storage.write_bytes(artifact_uri, content)
    generation = _newest_whole(run.generations)
    if generation is None:
        log.info("No earlier run's files are all in %s, so every step will run", run.root)
        end_generations(artifact_uri)
    generation = generation or run.run_id
    storage.write_bytes(storage.join(run.generations, generation, run.run_id), artifact_uri.encode())
    return generation


def end_generations(artifact_uri: str) -> None:
    """Make the next run of this artifact's pipeline reuse nothing."""
    folder = RunFolder.of(artifact_uri).generations
    in_parallel(lambda name: storage.remove(storage.join(folder, name)), storage.list_files(folder))


def _newest_whole(folder: str) -> str | None:
    runs: dict[str, list[Entry]] = defaultdict(list)
    for entry in storage.walk(folder):
        runs[entry.name.partition("/")[0]].append(entry)
    if not runs:
        return None
    # Runs that start together on an empty root each begin a generation.
    newest = max(runs, key=lambda generation: max(entry.modified_s for entry in runs[generation]))
    names = [entry.name for entry in runs[newest]]
    # A bucket's age limit deletes the first run's record along with its files.
    if f"{newest}/{newest}" not in names:
        return None

    def has_files(name: str) -> bool:
        return storage.exists(storage.read_bytes(storage.join(folder, name)).decode())

    return newest if all(in_parallel(has_files, names)) else None
