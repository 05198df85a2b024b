"""Whether a path may take an output. These checks write nothing, and come before the long work."""

import os
from collections.abc import Collection
from pathlib import Path

from roadseg import storage
from roadseg.artifacts.ledger import LEDGER, ledger_of_file, read_ledger
from roadseg.artifacts.manifest import MANIFEST
from roadseg.errors import InputError
from roadseg.storage import parse


def check_destination(
    out: storage.Uri, kind: str | None = None, *, names: Collection[str] = (), spared: Collection[str] = ()
) -> None:
    """Refuse a folder in which the output would replace a file that roadseg did not write.

    `names` are the output's top-level files and folders, as far as they are known. `spared` are
    existing files that the new output keeps unchanged.
    """
    if storage.file_size(out) is not None:
        raise InputError(f"{out} is a file. Give --out a folder.")
    ledger, _ = read_ledger(storage.join(out, LEDGER))
    if kind:
        ledger.refuse_other_kind(out, kind)
    new = {MANIFEST, *names} - set(map(_top, ledger.digests))
    entries = (e for e in storage.walk(out, only={*new, *ledger.digests}) if e.name not in spared)
    ledger.refuse_overwriting(out, (e for e in entries if e.name in ledger.digests or _top(e.name) in new))


def check_file_destination(out: storage.Uri) -> tuple[str, str]:
    """The folder and the name of a file that is new or roadseg's own, with links followed."""
    if str(out).endswith("/") or (storage.file_size(out) is None and storage.exists(out)):
        raise InputError(f"{out} is a folder or a device. Give --out the name of a file.")
    uri = str(out) if storage.is_remote(out) else os.path.realpath(out)
    folder, _, name = uri.rpartition("/")
    if storage.is_remote(out) and not parse(uri).name:
        raise InputError(f"{out} is a bucket. Give --out the name of a file in it.")
    around, _ = read_ledger(f"{folder}/{LEDGER}")
    if name in around.digests:
        raise InputError(
            f"Will not overwrite {out}: it belongs to another step's output ({around.kind}). "
            "Give --out another name, which may be in the same folder."
        )
    own, _ = read_ledger(f"{folder}/{ledger_of_file(name)}")
    own.refuse_overwriting(out, filter(None, [storage.stat(uri)]))
    return folder or "/", name


def check_apart(out: storage.Uri, *inputs: storage.Uri | None) -> None:
    """For inputs whose every file is read: the output may neither lie in one nor replace one."""
    for uri in filter(None, inputs):
        if _resolved(out).is_relative_to(_resolved(uri)):
            raise InputError(
                f"--out {out} lies in {uri}, an input, so results would later be read as input. "
                "Give a path outside that folder."
            )
    check_inputs_survive(out, *inputs)


def check_inputs_survive(out: storage.Uri, *inputs: storage.Uri | None) -> None:
    """Refuse an input that is `out` or a part of the earlier output there, as publishing would replace it."""
    for uri in filter(None, inputs):
        if not _resolved(uri).is_relative_to(_resolved(out)):
            continue
        inner = _resolved(uri).relative_to(_resolved(out))
        if not inner.parts or any(
            Path(name).is_relative_to(inner) for name in read_ledger(storage.join(out, LEDGER))[0].digests
        ):
            raise InputError(
                f"Writing to {out} would replace {uri}, which is an input. Choose another --out."
            )


def is_same_place(first: storage.Uri, second: storage.Uri) -> bool:
    return _resolved(first) == _resolved(second)


def _resolved(uri: storage.Uri) -> Path:
    return Path(uri) if storage.is_remote(uri) else Path(uri).resolve()


def _top(name: str) -> str:
    return name.partition("/")[0]
