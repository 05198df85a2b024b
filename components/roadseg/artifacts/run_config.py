"""A RUN's config.json, which users edit and give back as `--config RUN/config.json --out RUN`."""

from contextlib import suppress

from roadseg import storage
from roadseg.artifacts.ledger import LEDGER, read_ledger
from roadseg.artifacts.run import CONFIG
from roadseg.errors import InputError
from roadseg.settings.loading import load_settings
from roadseg.settings.run import Settings


def kept_config(out: storage.Uri, settings: Settings) -> dict[str, bytes]:
    """The existing config.json as {name: content} if it gives these settings, so that edits survive."""
    uri = storage.join(out, CONFIG)
    written = read_ledger(storage.join(out, LEDGER))[0].digests.get(CONFIG)
    if not written or not (entry := storage.stat(uri)) or not entry.size_bytes:
        return {}
    with suppress(InputError):
        if load_settings(config=uri) == settings:
            return {CONFIG: storage.read_bytes(uri)}
    if not entry.has_md5_in(written):
        raise InputError(
            f"Will not overwrite {uri}: it was edited, and this run has other settings. Give --config {uri} "
            "with no --set to run your edits, or move the file."
        )
    return {}
