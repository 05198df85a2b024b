"""Build Settings from a preset, a settings file and KEY=VALUE assignments, each overriding the last.

Besides the keys of Settings, every layer takes `train`, whose keys apply to all members, and
`members` as a count or a list of net names. `members.py` resolves those: Settings holds full members.
"""

import copy
import difflib
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from roadseg.errors import InputError
from roadseg.settings.layers import Layer, assigned_keys, merge, parse_assignment, read_settings_file
from roadseg.settings.members import Members, Origin
from roadseg.settings.presets import PRESETS, RECIPES
from roadseg.settings.run import Settings
from roadseg.settings.tasks import LABELS_OF
from roadseg.settings.training import Member

_ASSUMED = "graph.assumed_resolution_m"
_FINEST_M = 0.05  # The least value of that setting.


def load_settings(
    preset: str = "default",
    config: str | None = None,
    assignments: Iterable[str] = (),
    *,
    trains: bool = True,
    task: str | None = None,
) -> Settings:
    """`task` is `overlapping` or `boxes` for labels in a CSV. It chooses among the preset's recipes.

    `trains` tells whether the roads to trace are those of training pictures, or of others to predict.
    """
    if preset.lower() not in PRESETS:
        raise InputError(f"There is no preset '{preset}'. Choose one of: {', '.join(PRESETS)}.")
    assignments = list(assignments)
    layers = [(read_settings_file(config), Origin.FILE)] if config else []
    layers += [(parse_assignment(assignment), Origin.ASSIGNMENT) for assignment in assignments]
    task = _task_of([layer for layer, _ in layers], task)
    layers.insert(0, (copy.deepcopy(RECIPES[task][preset.lower()]), Origin.PRESET))
    merged: dict[str, Any] = {"task": task}
    members = Members()
    for layer, origin in layers:
        members.apply(layer, origin)
        merge(merged, {key: value for key, value in layer.items() if key not in ("train", "members")})
    augment = merged.get("augment")
    merged["members"] = members.resolved(augment.get("folds") if isinstance(augment, dict) else None)
    try:
        settings = Settings.model_validate(merged)
    except ValidationError as error:
        # Members mostly share their keys, so only the first failing member's errors are shown.
        first = next((e["loc"][:2] for e in error.errors() if e["loc"][:1] == ("members",)), None)
        errors = [e for e in error.errors() if e["loc"][:1] != ("members",) or e["loc"][:2] == first]
        raise InputError("\n".join(_explain(details, members) for details in errors)) from None
    members.check_all_act(settings)
    return _with_assumed_resolution(settings, assigned_keys(assignments), trains)


def _task_of(layers: list[Layer], of_inputs: str | None) -> str:
    given: Layer = {}
    for layer in copy.deepcopy(layers):
        merge(given, layer)
    has_table = isinstance(given.get("data"), dict) and given["data"].get("classes")
    implied = of_inputs or ("classes" if has_table else None)
    task = str(given.get("task", implied or "roads")).lower()
    if task not in RECIPES:
        raise InputError(f"task cannot be '{task}'. Choose one of: {', '.join(RECIPES)}.")
    if implied and implied != task:
        raise InputError(
            f"The settings have task={task}, but the labels are {LABELS_OF.get(implied, implied)}. "
            "Give settings that were made for these labels."
        )
    if has_table and task == "roads":
        raise InputError("data.classes has no effect on a model or dataset of roads. Leave --classes out.")
    return task


def _with_assumed_resolution(settings: Settings, assigned: list[str], trains: bool) -> Settings:
    """Road graphs of plain pictures are traced at those pictures' pixel size, if a setting tells it."""
    told = {
        "data.resolution_m": settings.data.resolution_m,
        "predict.model_resolution_m": settings.predict.model_resolution_m,
        "predict.image_resolution_m": settings.predict.image_resolution_m,
    }
    if "assumed_resolution_m" in settings.graph.model_fields_set:
        # A saved config.json has a value even if nobody chose it, so a later pixel size wins.
        told = {key: size for key, size in told.items() if key in assigned and _ASSUMED not in assigned}
    if not (size := next(filter(None, told.values() if trains else reversed(told.values())), None)):
        return settings
    graph = settings.graph.model_copy(update={"assumed_resolution_m": max(size, _FINEST_M)})
    return settings.model_copy(update={"graph": graph})


def setting_keys() -> list[str]:
    """Every dotted key, with the members' keys under `train`."""
    keys = [f"train.{key}" for key in Member.model_fields]
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, BaseModel):
            keys += [f"{name}.{key}" for key in type(field.default).model_fields]
        else:
            keys.append(name)
    return keys


def _explain(error: ErrorDetails, members: Members) -> str:
    path = [str(part) for part in error["loc"]]
    if path[:1] == ["members"] and len(path) > 2 and not members.has_own(int(path[1]), path[2]):
        path = ["train", *path[2:]]
    key = ".".join(path)
    if error["type"] == "extra_forbidden":
        return f"There is no setting '{key}'. Did you mean '{_nearest_key(path, error['input'])}'?"
    reason = error["msg"].removeprefix("Value error, ")
    if isinstance(error["input"], dict):
        return f"{key}: {reason}." if key else f"{reason}."
    return f"{key} cannot be '{error['input']}': {reason}."


def _nearest_key(path: list[str], value: Any) -> str:
    if path[0] == "members":
        nearest = difflib.get_close_matches(path[-1], Member.model_fields, 1, 0)[0]
        return ".".join([*path[:-1], nearest])
    if isinstance(value, dict) and value:
        path = [*path, next(iter(value))]
    keys = setting_keys()
    same_name = [key for key in keys if key.rpartition(".")[2] == path[-1]]
    return difflib.get_close_matches(".".join(path), same_name or keys, 1, 0)[0]
