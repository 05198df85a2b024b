"""Put finished outputs in place, whole or not at all, and never over files that roadseg did not write.

On a disk, a lock keeps a second writer out. In a bucket a lock would outlive a killed pod, so the
writer that claimed the ledger last wins: every change names the generation that it replaces, and
the earlier writer fails at its next one.
"""

import io
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from roadseg import storage
from roadseg.artifacts.destination import check_destination, check_file_destination
from roadseg.artifacts.ledger import LEDGER, Ledger, ledger_of_file, read_ledger
from roadseg.artifacts.manifest import MANIFEST, is_manifest, kind_of
from roadseg.storage import (
    ABSENT,
    Entry,
    Generation,
    OtherWriterError,
    folders_of,
    in_parallel,
    remove_if_empty,
)

WORK = ".work"
"""The local runner's folder in a RUN. It is there before the RUN is published, and is never touched."""


@contextmanager
def new_artifact(
    out: storage.Uri, kind: str | None = None, *, spared: Collection[str] = ()
) -> Iterator[Path]:
    """An empty local folder, published at `out` if the block succeeds, its manifest last.

    Earlier output of the same kind is replaced. Given `kind`, other kinds are refused before the block.
    `spared` are earlier files that may have been edited, and that the block writes again as they are.
    """
    check_destination(out, kind, spared=spared)
    folder = str(out)
    store = storage.store_of(folder)
    with store.staging(folder, "") as staged:
        yield staged
        _publish(staged, folder, LEDGER, storage.file_digests(staged))


@contextmanager
def new_file(out: storage.Uri) -> Iterator[Path]:
    """A local path with the name of `out`, published there if the block succeeds."""
    folder, name = check_file_destination(out)
    with storage.store_of(folder).staging(folder, name) as staged:
        path = staged / PurePosixPath(out).name  # Writers choose their format by this name.
        yield path
        digests = storage.file_digests(path.replace(staged / name))
        _publish(staged, folder, ledger_of_file(name), digests)


def _publish(staged: Path, folder: str, ledger_name: str, digests: dict[str, str]) -> None:
    store = storage.store_of(folder)
    ledger_uri = storage.join(folder, ledger_name)
    earlier, claim = read_ledger(ledger_uri)
    final = Ledger(
        kind=kind_of(staged) if ledger_name == LEDGER else None,
        digests={name: [digest] for name, digest in digests.items()},
    )
    names = earlier.digests.keys() | digests.keys()

    def look() -> Iterator[Entry]:
        if ledger_name == LEDGER:
            return storage.walk(folder, only=names)
        # A single file's folder may be a whole bucket, too large to list.
        return filter(None, (store.stat(storage.join(folder, name)) for name in names))

    def record(ledger: Ledger, generation: Generation) -> Generation:
        return store.write(io.BytesIO(ledger.model_dump_json().encode()), ledger_uri, generation)

    def put(name: str) -> Generation:
        return store.move_in(staged / name, storage.join(folder, name), generations.get(name, ABSENT))

    def drop(name: str) -> None:
        store.remove(storage.join(folder, name), generations.pop(name))

    earlier.refuse_other_kind(folder, final.kind)
    folders = {parent for name in digests for parent in folders_of(name)}
    in_the_way = (
        entry
        for entry in look()
        if entry.name in names
        or entry.name in folders
        or not digests.keys().isdisjoint(folders_of(entry.name))
    )
    either = {name: sorted({*earlier.digests.get(name, ()), *final.digests.get(name, ())}) for name in names}
    # An edited file that is written again as it is loses nothing.
    Ledger(digests={name: either[name] for name in earlier.digests}).refuse_overwriting(folder, in_the_way)
    claim = record(Ledger(kind=final.kind, finished=False, claim=uuid.uuid4().hex, digests=either), claim)
    # If the ledger is still ours after this listing, no later writer's file can be among these generations.
    generations = {entry.name: entry.generation for entry in look() if entry.name in names}
    if read_ledger(ledger_uri)[1] != claim:
        raise OtherWriterError(folder)

    # Remove outer manifests first and write them last, so that no reader finds one with files missing.
    for name in sorted(filter(is_manifest, generations), key=len):
        drop(name)
    stale = generations.keys() - digests.keys()
    in_parallel(drop, stale)
    if not storage.is_remote(folder):
        _remove_empty_folders(Path(folder), earlier.digests.keys() - digests.keys())
    in_parallel(put, (name for name in digests if not is_manifest(name)))
    for name in sorted(filter(is_manifest, digests), key=len, reverse=True):
        generations[name] = put(name)
    try:
        record(final, claim)
    except OtherWriterError:
        if MANIFEST in digests:  # The later writer may have looked before this manifest was there.
            with suppress(OtherWriterError):
                drop(MANIFEST)
        raise OtherWriterError(folder) from None


def _remove_empty_folders(root: Path, names: set[str]) -> None:
    for folder in sorted({folder for name in names for folder in folders_of(name)}, reverse=True):
        remove_if_empty(root / folder)
