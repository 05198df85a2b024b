"""Build Settings from a preset, a settings file and KEY=VALUE assignments, each overriding the last.

Besides the keys of Settings, every layer takes `train`, whose keys apply to all members, and
`members` as a count or a list of net names. Shorthands are resolved here: Settings holds full members.
"""

import copy
import difflib
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, NonNegativeInt, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from roadseg.errors import InputError
from roadseg.settings.layers import Layer, merge, parse_assignment, read_settings_file
from roadseg.settings.presets import PRESETS
from roadseg.settings.run import MAX_MEMBERS, Settings
from roadseg.settings.training import AugmentSettings, Member

_WHOLE: TypeAdapter[int] = TypeAdapter(NonNegativeInt)


def load_settings(
    preset: str = "default", config: str | None = None, assignments: Iterable[str] = ()
) -> Settings:
    if preset.lower() not in PRESETS:
        raise InputError(f"There is no preset '{preset}'. Choose one of: {', '.join(PRESETS)}.")
    layers = [read_settings_file(config)] if config else []
    layers += [parse_assignment(assignment) for assignment in assignments]
    merged: Layer = {"train": {}, "members": [{}]}
    for layer in copy.deepcopy([PRESETS[preset.lower()], *layers]):
        _apply(merged, layer)
    given = {key for layer in layers for key in _keys(layer)}
    try:
        return Settings.model_validate(_resolve_members(merged, given))
    except ValidationError as error:
        # Members mostly share their keys, so only the first failing member's errors are shown.
        first = next((e["loc"][:2] for e in error.errors() if e["loc"][:1] == ("members",)), None)
        errors = [e for e in error.errors() if e["loc"][:1] != ("members",) or e["loc"][:2] == first]
        raise InputError("\n".join(_explain(details, merged) for details in errors)) from None


def setting_keys() -> list[str]:
    """Every dotted key, with the members' keys under `train`."""
    keys = [f"train.{key}" for key in Member.model_fields]
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, BaseModel):
            keys += [f"{name}.{key}" for key in type(field.default).model_fields]
        else:
            keys.append(name)
    return keys


def _apply(merged: Layer, layer: Layer) -> None:
    shared = _mapping("train", layer.get("train", {}))
    # A later `train.epochs` must also win over the epochs that a preset gave each member.
    outdated = set(shared)
    if isinstance(augment := layer.get("augment"), dict) and "folds" in augment:
        outdated.add("fold")  # Or the members of a saved config.json would all stay on fold 0.
    merged["members"] = [
        {k: v for k, v in member.items() if k not in outdated} for member in merged["members"]
    ]
    if "members" in layer:
        merged["members"] = _change_members(merged["members"], layer.pop("members"))
    merge(merged, layer)


def _change_members(members: list[Layer], change: Any) -> list[Layer]:
    if isinstance(change, dict):
        for index, keys in change.items():
            if (number := _whole(index)) is None or number >= len(members):
                raise InputError(
                    f"members.{index}: members are numbered 0 to {len(members) - 1}. Set members=COUNT "
                    "first to have more, or use train.KEY for all of them."
                )
            members[number].update(_mapping(f"members.{index}", keys))
        return members
    if (count := _whole(change)) is not None:
        if not 1 <= count <= MAX_MEMBERS:
            raise InputError(f"members is {count}. An ensemble has 1 to {MAX_MEMBERS} members.")
        return [_repeated(members, index) for index in range(count)]
    items = change if isinstance(change, list) else str(change).split(",")
    return [item if isinstance(item, dict) else {"net": str(item).strip()} for item in items] or [{"net": ""}]


def _repeated(members: list[Layer], index: int) -> Layer:
    """The list repeats. A copy gets a new seed and fold, or it would learn what its original does."""
    member = dict(members[index % len(members)])
    if index >= len(members):
        member.pop("fold", None)
        if (seed := _whole(member.get("seed"))) is not None:
            member["seed"] = seed + index - index % len(members)
    return member


def _mapping(key: str, value: Any) -> Layer:
    if not isinstance(value, dict):
        raise InputError(f"{key} is a group of settings. Name one of them, such as {key}.epochs=5.")
    return value


def _resolve_members(merged: Layer, given: set[str]) -> Layer:
    shared = merged["train"]
    augment = merged.get("augment")
    folds = augment.get("folds") if isinstance(augment, dict) else None
    fold_count = _whole(folds) or AugmentSettings().folds
    members = []
    for index, own in enumerate(merged["members"]):
        member = {"fold": index % fold_count, "seed": 0} | shared | own
        if "seed" not in own and (seed := _whole(member["seed"])) is not None:
            member["seed"] = seed + index
        # A preset's setting is dropped for a net that lacks it. One that the user gave stays, to be refused.
        members.append({k: v for k, v in member.items() if k in given or Member.takes(member, k)})
    return {key: value for key, value in merged.items() if key != "train"} | {"members": members}


def _keys(value: Any) -> set[str]:
    if isinstance(value, dict):
        return set(value) | _keys(list(value.values()))
    return {key for item in value for key in _keys(item)} if isinstance(value, list) else set()


def _whole(value: Any) -> int | None:
    """The value as a whole number, such as 2.0 or +2. Anything else gives None, and validation reports it."""
    try:
        return _WHOLE.validate_python(value)
    except ValidationError:
        return None


def _explain(error: ErrorDetails, merged: Layer) -> str:
    path = [str(part) for part in error["loc"]]
    if path[:1] == ["members"] and len(path) > 2 and path[2] not in merged["members"][int(path[1])]:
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
