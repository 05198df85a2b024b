"""The record of what roadseg wrote at an --out path, and so may replace.

A folder's ledger is the hidden file .roadseg-ledger.json in it; a file's is .roadseg-ledger-NAME.json
beside it. A ledger is written before the files that it names, so it also covers half-published output.
"""

from collections.abc import Iterable

from pydantic import BaseModel, ValidationError

from roadseg import storage
from roadseg.errors import InputError
from roadseg.messages import some_of
from roadseg.storage import ABSENT, BOOKKEEPING, Entry, Generation, in_parallel

LEDGER = f"{BOOKKEEPING}ledger.json"


class Ledger(BaseModel):
    kind: str | None = None
    """Of the artifact; None for plain files."""
    finished: bool = True
    claim: str = ""
    """A random id while publishing, as on S3 two ledgers with equal content can share a generation."""
    digests: dict[str, list[str]] = {}
    """By file name. Until publishing ends, a file may have its earlier content or its new one."""

    def refuse_other_kind(self, out: storage.Uri, kind: str | None) -> None:
        # Otherwise `predict --model RUN --out RUN` would delete the models.
        if self.digests and self.kind != kind:
            raise InputError(
                f"Will not overwrite {out}: it holds another step's output "
                f"({self.kind or 'exported files'}). Choose another --out."
            )

    def refuse_overwriting(self, out: storage.Uri, entries: Iterable[Entry]) -> None:
        """Raise if replacing one of these files would lose something that roadseg did not write."""

        def fault(entry: Entry) -> str | None:
            if entry.size_bytes == 0:  # As mktemp leaves it, or a power cut.
                return None
            if entry.name not in self.digests:
                return f"roadseg did not write {entry.name} there"
            if not entry.has_md5_in(self.digests[entry.name]):
                return f"{entry.name} was changed after roadseg wrote it"
            return None

        if faults := sorted(filter(None, in_parallel(fault, entries))):
            raise InputError(
                f"Will not overwrite {out}: {some_of(faults)}. Move or delete that, or choose another --out."
            )


def ledger_of_file(name: str) -> str:
    return f"{BOOKKEEPING}ledger-{name}.json"


def read_ledger(uri: str) -> tuple[Ledger, Generation]:
    """The ledger and its generation. An absent or damaged ledger reads as an empty one."""
    entry = storage.stat(uri)
    if entry is None:
        return Ledger(), ABSENT
    try:
        return Ledger.model_validate_json(storage.read_bytes(uri)), entry.generation
    except ValidationError:
        return Ledger(), entry.generation


def refuse_unfinished(folder: storage.Uri) -> None:
    if not read_ledger(storage.join(folder, LEDGER))[0].finished:
        raise InputError(
            f"{folder} is unfinished: the step that writes it was stopped or is still running. "
            "Rerun that step, or wait for it."
        )
