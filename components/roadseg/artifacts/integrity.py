"""Whether an artifact's files still hold what was written.

Manifests record a CRC32C of each file, which a processor computes faster than a disk can read. A bucket lists
MD5s, so there the ledger's are compared and nothing is downloaded. The ledger also covers 0.2.0's artifacts,
whose manifests have only sizes.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import google_crc32c

from roadseg import storage
from roadseg.artifacts.ledger import LEDGER, read_ledger
from roadseg.errors import InputError
from roadseg.storage import Entry, digest_of, in_parallel

# The deepest artifact is RUN/members/N/predictions/validation.
_MAX_NESTING = 4


def checksum_of(uri: storage.Uri) -> str:
    checksum = 0
    with storage.local_copy(uri) as path, storage.open_read(path) as file:
        while chunk := file.read(1 << 20):
            checksum = google_crc32c.extend(checksum, chunk)
    return f"{checksum:08x}"


def find_faults(
    folder: storage.Uri, manifest: str, sizes: Mapping[str, int], checksums: Mapping[str, str]
) -> list[str]:
    """A phrase for each file that is missing, cut off or changed. `manifest` is the file that lists them."""
    if not sizes:
        return []
    found = {entry.name: entry for entry in storage.walk(folder, only=sizes)}
    published = _published_md5s(folder, manifest) if storage.is_remote(folder) or not checksums else {}

    def is_intact(entry: Entry) -> bool:
        uri, md5s = storage.join(folder, entry.name), published.get(entry.name)
        if md5s and entry.digest() in md5s:
            return True
        if entry.name in checksums:
            return checksum_of(uri) == checksums[entry.name]
        if not md5s:
            return True
        with storage.local_copy(uri) as path:  # An object that was uploaded in parts lists no MD5.
            return digest_of(path) in md5s

    def fault(name: str) -> str | None:
        if name not in found:
            return f"{name} is missing"
        if found[name].size_bytes != sizes[name]:
            return f"{name} has {found[name].size_bytes:,} bytes instead of {sizes[name]:,}"
        return None if is_intact(found[name]) else f"{name} does not match its checksum"

    return list(filter(None, in_parallel(fault, sizes) if storage.is_remote(folder) else map(fault, sizes)))


def _published_md5s(folder: storage.Uri, manifest: str) -> dict[str, list[str]]:
    """From the ledger that published this very manifest, in its folder or one around it, if any did."""
    entry = storage.stat(storage.join(folder, manifest))
    outer = str(folder).rstrip("/") if storage.is_remote(folder) else str(Path(folder).resolve())
    prefix = ""
    with suppress(InputError):  # The search has left the bucket, or what this user may read.
        for _ in range(_MAX_NESTING + 1):
            digests = read_ledger(storage.join(outer, LEDGER))[0].digests
            if entry and prefix + manifest in digests and entry.has_md5_in(digests[prefix + manifest]):
                return {
                    name.removeprefix(prefix): md5s
                    for name, md5s in digests.items()
                    if name.startswith(prefix)
                }
            outer, _, name = outer.rpartition("/")
            prefix = f"{name}/{prefix}"
    return {}
