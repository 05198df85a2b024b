"""Copy a published output to another place, such as from a bucket to a laptop."""

from collections.abc import Iterable
from pathlib import Path

from roadseg import storage
from roadseg.artifacts.ledger import LEDGER, read_ledger
from roadseg.artifacts.publishing import new_artifact
from roadseg.errors import InputError
from roadseg.storage import in_parallel


def copy_files(source: storage.Uri, names: Iterable[str], folder: Path) -> None:
    store = storage.store_of(source)
    in_parallel(lambda name: store.get_file(storage.join(source, name), folder / name), names)


def copy_artifact(source: storage.Uri, folder: Path) -> None:
    """Copy the files that the ledger names, or all files if there is no ledger."""
    published = read_ledger(storage.join(source, LEDGER))[0].digests
    names = [entry.name for entry in storage.walk(source, only=published or None)]
    copy_files(source, [name for name in names if name in published or not published], folder)


def copy_output(source: storage.Uri, out: storage.Uri, *, written_by_s: float) -> None:
    """Copy just the files that were published, unless that happened after `written_by_s` (since 1970)."""
    ledger_uri = storage.join(source, LEDGER)
    ledger, _ = read_ledger(ledger_uri)
    entry = storage.stat(ledger_uri)
    if entry is None or not ledger.digests:
        raise InputError(f"{source} holds no output of roadseg. It may have been moved or deleted.")
    if entry.modified_s > written_by_s or not ledger.finished:
        raise InputError(
            f"A later run has overwritten {source}. Download that run, and give each run its own --out."
        )
    # The listing, unlike the ledger, holds no name that leads out of the folder.
    if missing := ledger.digests.keys() - {entry.name for entry in storage.walk(source, only=ledger.digests)}:
        raise InputError(f"{source} is incomplete: {min(missing)} is missing. Submit the run again.")
    with new_artifact(out, ledger.kind) as folder:
        copy_files(source, ledger.digests, folder)
        for name, digest in storage.file_digests(folder).items():
            if digest not in ledger.digests[name]:
                raise InputError(f"{name} in {source} was changed after the run. Submit the run again.")
