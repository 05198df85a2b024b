"""A run's settings against the earlier RUN at its --out, as in `--config RUN/config.json --out RUN`."""

from contextlib import suppress

from roadseg import storage
from roadseg.artifacts.destination import check_inputs_survive, is_same_place
from roadseg.artifacts.ledger import LEDGER, read_ledger
from roadseg.artifacts.run import CONFIG, MEMBERS, MODEL
from roadseg.errors import InputError
from roadseg.settings.loading import load_settings
from roadseg.settings.run import Settings


def check_named_files_survive(out: storage.Uri, settings: Settings) -> None:
    """Refuse a run that would replace a file that its own settings name."""
    check_inputs_survive(out, settings.data.classes, *settings.export.files, *settings.area.files.values())
    for index, member in enumerate(settings.members):
        check_inputs_survive(out, member.weights_file)
        # A model that keeps its number is written back unchanged.
        if member.model and not is_same_place(member.model, storage.join(out, MEMBERS, str(index), MODEL)):
            check_inputs_survive(out, member.model)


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
