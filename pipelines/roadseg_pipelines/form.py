"""Turn the text fields of a pipeline's form into Settings."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_origin

from pydantic import TypeAdapter, ValidationError

from roadseg import storage
from roadseg.artifacts.run import CONFIG
from roadseg.artifacts.trained import is_run
from roadseg.errors import InputError
from roadseg.settings.loading import load_settings
from roadseg.settings.run import Settings
from roadseg.storage import temporary_folder
from roadseg_pipelines.nodes import NodeRequest, node_request, on_gke

log = logging.getLogger(__name__)


def read_form(
    preset: str, config: str, fields: dict[str, str], assignments: list[str], gpu: bool = False
) -> Settings:
    """Each overrides the last: preset, config, the fields that are filled in (by setting), assignments."""
    filled = [f"{key}={value}" for key, value in fields.items() if value.strip()]
    # A step that was promised a GPU must fail without one, and not crawl along on its CPUs.
    device = ["device=gpu"] if gpu else []
    with _as_file(config.strip()) as uri:
        return load_settings(preset, uri, [*filled, *device, *map(str, assignments)])


def settings_for(model: str, config: str, assignments: list[str], gpu: bool = False) -> Settings:
    """A RUN predicts as it was made to, unless `config` takes the place of its settings."""
    if model and not config.strip() and is_run(model):
        own = load_settings(config=storage.join(model, CONFIG))
        # The area, device and sample submission describe the training run, not this prediction.
        config = own.model_dump_json(exclude={"area": True, "device": True, "export": {"sample_submission"}})
    return read_form("default", config, {}, assignments, gpu)


def typed(name: str, value: Any, kind: Any) -> Any:
    """A field's value, which may be text, as the pipeline's type for it."""
    adapter: TypeAdapter[Any] = TypeAdapter(kind)
    is_json = isinstance(value, str) and (get_origin(kind) or kind) in (list, dict)
    try:
        return adapter.validate_json(value) if is_json else adapter.validate_python(value)
    except ValidationError as error:
        fix = 'Write JSON, as in ["train.epochs=50"]' if is_json else error.errors()[0]["msg"]
        raise InputError(f"Parameter {name} cannot be {value!r}. {fix}.") from None


def asks_for_gpu(gpu_count: str, gpu_type: str) -> bool:
    """With both fields empty, a GPU is requested only on GKE. Elsewhere pods might wait for ever."""
    count = gpu_count.strip()
    if count not in ("", "0", "1"):
        raise InputError(
            f"gpu_count cannot be '{gpu_count}'. Give 1, or 0 to use CPUs. A member trains on one GPU, so "
            "more would stand idle: to use more GPUs, add members."
        )
    return count == "1" if count else bool(gpu_type.strip()) or on_gke()


def nodes_for(settings: Settings, gpu_count: str, gpu_type: str, spot: bool) -> NodeRequest:
    """What train and predict request of their nodes. An empty `gpu_count` follows `settings.device`."""
    count, needs_gpu = gpu_count.strip(), settings.device == "gpu"
    if count == "0" and needs_gpu:
        raise InputError("gpu_count is 0, but the settings have device=gpu. Give gpu_count=1, or device=cpu.")
    if not count and not needs_gpu:
        log.warning("Train and predict will run on CPUs. If this cluster has GPUs, give gpu_count=1.")
    return node_request(count == "1" or needs_gpu, gpu_type, spot)


@contextmanager
def _as_file(config: str) -> Iterator[str]:
    if not config.startswith("{"):
        yield config
        return
    with temporary_folder() as folder:
        (folder / "config").write_text(config, encoding="utf-8")
        yield f"{folder}/config"
