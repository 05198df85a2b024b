"""Turn the text fields of a pipeline's form into Settings."""

from collections.abc import Iterator
from contextlib import contextmanager

from roadseg import storage
from roadseg.artifacts.manifest import kind_of
from roadseg.artifacts.run import CONFIG, RunManifest
from roadseg.errors import InputError
from roadseg.settings.loading import load_settings
from roadseg.settings.run import Settings
from roadseg.stores.scratch import temporary_folder


def read_form(
    preset: str, config: str, fields: dict[str, str], assignments: list[str], gpu_count: str
) -> Settings:
    """Each overrides the last: preset, config, the fields that are filled in (by setting), assignments."""
    if not gpu_count.isdecimal():
        raise InputError(f"gpu_count cannot be '{gpu_count}'. Give a whole number, or 0 to use CPUs.")
    filled = [f"{key}={value}" for key, value in fields.items() if value.strip()]
    # A step that was promised a GPU must fail without one, and not crawl along on its CPUs.
    device = ["device=gpu"] if int(gpu_count) else []
    with _as_file(config.strip()) as uri:
        return load_settings(preset, uri, [*filled, *map(str, assignments), *device])


def settings_for(model: str, config: str, assignments: list[str], gpu_count: str = "0") -> Settings:
    """A RUN predicts as it was made to, unless `config` takes the place of its settings."""
    if model and not config.strip() and kind_of(model) == RunManifest.KIND:
        own = load_settings(config=storage.join(model, CONFIG))
        # These belong to where it trained, the machine that it ran on and the test images that it had.
        config = own.model_dump_json(exclude={"area": True, "device": True, "export": {"sample_submission"}})
    return read_form("default", config, {}, assignments, gpu_count)


@contextmanager
def _as_file(config: str) -> Iterator[str]:
    if not config.startswith("{"):
        yield config
        return
    with temporary_folder() as folder:
        (folder / "config").write_text(config, encoding="utf-8")
        yield f"{folder}/config"
