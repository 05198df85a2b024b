"""Put finished outputs in place, whole or not at all, and never over a stranger's files.

On a disk, a lock keeps a second writer out. In a bucket a lock would outlive a killed pod, so the
writer that claimed the ledger last wins: every change names the generation that it replaces, and
the earlier writer fails at its next one.
"""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from roadseg import storage
from roadseg.artifacts.ledger import LEDGER, Ledger, ledger_of_file, read_ledger
from roadseg.artifacts.manifest import MANIFEST, is_manifest, kind_of
from roadseg.errors import InputError
from roadseg.stores.base import ABSENT, Entry, OtherWriterError, in_parallel
from roadseg.stores.disk import remove_if_empty

WORK = ".work"
"""The local runner's folder in a RUN. It is there before the RUN is published, and is never touched."""
DESKTOP_FILES = ("Thumbs.db", "desktop.ini")


@contextmanager
def new_artifact(out: storage.Uri, kind: str | None = None) -> Iterator[Path]:
    """An empty local folder, published at `out` if the block succeeds, its manifest last.

    Earlier output of the same kind is replaced. Given `kind`, other kinds are refused before the block.
    """
    check_destination(out, kind)
    folder = str(out)
    store = storage.store_of(folder)
    with store.staging(folder, "") as staged:
        yield staged
        _publish(staged, folder, LEDGER, storage.file_digests(staged), lambda: store.walk(folder))


@contextmanager
def new_file(out: storage.Uri) -> Iterator[Path]:
    """A local path with the name of `out`, published there if the block succeeds."""
    store = storage.store_of(out)
    if str(out).endswith("/") or (storage.file_size(out) is None and storage.exists(out)):
        raise InputError(f"{out} is a folder or a device. Give --out the name of a file.")
    uri = str(out) if storage.is_remote(out) else os.path.realpath(out)
    folder, _, name = uri.rpartition("/")
    if folder == "gs:/":
        raise InputError(f"{out} is a bucket. Give --out the name of a file in it.")

    def present() -> Iterator[Entry]:
        return filter(None, [store.stat(uri)])

    read_ledger(f"{folder}/{ledger_of_file(name)}")[0].refuse_strangers(out, present())
    with store.staging(folder or "/", name) as staged:
        path = staged / PurePosixPath(out).name  # Writers choose their format by this name.
        yield path
        digests = storage.file_digests(path.replace(staged / name))
        _publish(staged, folder or "/", ledger_of_file(name), digests, present)


def check_destination(out: storage.Uri, kind: str | None = None) -> None:
    """Refuse an output folder unless it is new, empty or roadseg's own. Nothing is written."""
    if storage.file_size(out) is not None:
        raise InputError(f"{out} is a file. Give --out a folder.")
    ledger, generation = read_ledger(storage.join(out, LEDGER))
    entries = storage.store_of(out).walk(str(out))
    if generation != ABSENT:
        if kind:
            _refuse_other_kind(out, ledger, kind)
        ledger.refuse_strangers(out, (entry for entry in entries if entry.name in ledger.digests))
    elif not storage.exists(storage.join(out, WORK)):
        for entry in entries:
            if not entry.name.startswith(".") and entry.name not in DESKTOP_FILES:
                raise InputError(
                    f"Will not write into {out}: it holds files that roadseg did not write there, such as "
                    f"{entry.name}. Give --out a new or empty folder."
                )


def _refuse_other_kind(out: storage.Uri, ledger: Ledger, kind: str | None) -> None:
    # Otherwise `predict --model RUN --out RUN` would delete the models.
    if ledger.digests and ledger.kind != kind:
        raise InputError(
            f"Will not overwrite {out}: it holds another step's output ({ledger.kind or 'exported files'}). "
            "Choose another --out."
        )


def _publish(
    staged: Path, folder: str, ledger_name: str, digests: dict[str, str], look: Callable[[], Iterator[Entry]]
) -> None:
    store = storage.store_of(folder)
    ledger_uri = storage.join(folder, ledger_name)
    earlier, claim = read_ledger(ledger_uri)
    final = Ledger(
        kind=kind_of(staged) if ledger_name == LEDGER else None,
        digests={name: [digest] for name, digest in digests.items()},
    )
    names = earlier.digests.keys() | digests.keys()

    def record(ledger: Ledger, generation: int) -> int:
        return store.write(io.BytesIO(ledger.model_dump_json().encode()), ledger_uri, generation)

    def put(name: str) -> int:
        return store.move_in(staged / name, storage.join(folder, name), generations.get(name, ABSENT))

    def drop(name: str) -> None:
        store.remove(storage.join(folder, name), generations.pop(name))

    _refuse_other_kind(folder, earlier, final.kind)
    earlier.refuse_strangers(folder, (entry for entry in look() if entry.name in names))
    either = {name: sorted({*earlier.digests.get(name, ()), *final.digests.get(name, ())}) for name in names}
    claim = record(Ledger(kind=final.kind, finished=False, digests=either), claim)
    # Generations seen while the claim stands are older than anything that a later writer puts there.
    generations = {entry.name: entry.generation for entry in look() if entry.name in names}
    if read_ledger(ledger_uri)[1] != claim:
        raise OtherWriterError(folder)

    # Manifests go from the outside in, and come back from the inside out.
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
    for parent in sorted({parent for name in names for parent in Path(name).parents[:-1]}, reverse=True):
        remove_if_empty(root / parent)
