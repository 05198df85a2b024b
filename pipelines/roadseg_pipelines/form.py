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
from roadseg.prediction.sources import kind_of_predictions
from roadseg.settings import scopes
from roadseg.settings.layers import assigned_keys
from roadseg.settings.loading import load_settings
from roadseg.settings.run import Settings
from roadseg.settings.scopes import Scope
from roadseg.storage import temporary_folder
from roadseg_pipelines.nodes import NodeRequest, node_request, on_gke

log = logging.getLogger(__name__)


def read_form(
    preset: str,
    config: str,
    fields: dict[str, str],
    assignments: list[str],
    gpu: bool = False,
    scope: Scope = scopes.RUN,
    task: str | None = None,
) -> Settings:
    """Each overrides the last: preset, config, the fields that are filled in (by setting), assignments."""
    filled = [f"{key}={value}" for key, value in fields.items() if value.strip()]
    # A step that was promised a GPU must fail without one, and not crawl along on its CPUs.
    device = ["device=gpu"] if gpu else []
    given = [*filled, *device, *map(str, assignments)]
    with _as_file(config.strip()) as uri:
        settings = load_settings(preset, uri, given, trains=scope.reads("train"), task=task)
    scope.check(settings, given)
    return settings


def settings_for(
    source: str,
    config: str,
    assignments: list[str],
    gpu: bool = False,
    scope: Scope = scopes.REGION,
    preset: str | None = None,
    task: str | None = None,
) -> Settings:
    """A RUN is used as it was made, unless `config` or `preset` takes the place of its settings.

    `task` is for a source that shows none, such as another tool's masks.
    """
    if source and not config.strip() and not preset and is_run(source):
        config = _own_config(source, predicts=scope.reads("predict.image_resolution_m"))
    settings = read_form(
        preset or "default",
        config,
        {},
        assignments,
        gpu,
        scope,
        (source and kind_of_predictions(source)) or task,
    )
    named = settings.area.model_fields_set
    # A saved config.json names every key, such as all three kinds of place, whether anyone chose it or not.
    in_file = "resolution_m" in named and not named >= {"bbox", "polygons", "cities"}
    if not in_file and "area.resolution_m" not in assigned_keys(assignments):
        return settings
    return settings.model_copy(update={"area": settings.area.model_copy(update={"resolution_given": True})})


def _own_config(run: str, predicts: bool) -> str:
    """The RUN's settings as JSON, less those that describe its own inputs or its machine."""
    uri = storage.join(run, CONFIG)
    if not storage.exists(uri):
        log.info("%s has no %s, so the default preset's settings apply", run, CONFIG)
        return ""
    own = load_settings(config=uri)
    left_out: dict[str, Any] = {
        "area": True,
        "device": True,
        "start_from": True,
        "export": {"sample_submission"},
    }
    left_out["data"] = {"classes"}  # Its predictions hold the table.
    if predicts:
        # Its models hold what they need of `data`, and its test pictures are not the ones to predict now.
        left_out |= {"data": True, "predict": {"image_resolution_m"}}
    return own.model_dump_json(exclude=left_out)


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
