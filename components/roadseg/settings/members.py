"""Resolve the keys `train` and `members` of the settings' layers into full members.

Each value remembers where it came from. A recipe's value gives way when it does not fit a member, and one
that the user gave must act on some member or is refused.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from roadseg.errors import InputError
from roadseg.settings.layers import Layer
from roadseg.settings.run import MAX_MEMBERS, Settings
from roadseg.settings.training import AugmentSettings, Member

_WHOLE: TypeAdapter[int] = TypeAdapter(NonNegativeInt)
# A saved config.json spells out even these keys, which people leave out unless they set them.
_SAVED_KEYS = {"model", "minutes", "patience", "additional_learning_rate"}


class Origin(Enum):
    PRESET = auto()
    SAVED = auto()
    FILE = auto()
    ASSIGNMENT = auto()


@dataclass(frozen=True, eq=False)
class _Value:
    value: Any
    origin: Origin
    key: str
    """As the user wrote it."""


_Keys = dict[str, _Value]


class Members:
    def __init__(self) -> None:
        self._shared: _Keys = {}
        self._own: list[_Keys] = [{}]

    def apply(self, layer: Layer, origin: Origin) -> None:
        shared = _values("train", layer.get("train", {}), origin)
        # A later `train.epochs` must also win over the epochs that a preset gave each member.
        outdated = set(shared)
        if isinstance(augment := layer.get("augment"), dict) and "folds" in augment:
            outdated.add("fold")  # Or the members of a saved config.json would all stay on fold 0.
        if "net" in shared:
            self._own = [_for_another_net(own) for own in self._own]
        self._own = [{k: v for k, v in own.items() if k not in outdated} for own in self._own]
        self._shared |= shared
        if "members" in layer:
            before = [value for own in self._own for value in own.values()]
            self._change(layer["members"], origin)
            if not isinstance(layer["members"], dict):
                self._check_kept(before)

    def resolved(self, folds: Any) -> list[Layer]:
        """Each member's keys, still as text."""
        fold_count = _whole(folds) or AugmentSettings().folds
        members = []
        for index, (own, keys) in enumerate(zip(self._own, self._fitted(), strict=True)):
            member = {"fold": index % fold_count, "seed": 0} | _plain(keys)
            if "seed" not in own and (seed := _whole(member["seed"])) is not None:
                member["seed"] = seed + index
            members.append(member)
        return members

    def has_own(self, index: int, name: str) -> bool:
        return name in self._own[index]

    def check_all_act(self, settings: Settings) -> None:
        """Refuse a value of the user's that none of the members that it reaches would read."""
        acting, idle = set(), {}
        for member, keys in zip(settings.members, self._fitted(), strict=True):
            for name, value in keys.items():
                cause = member.ignores(name, settings.task, bool(settings.start_from))
                if cause is None or _may_idle(value, keys.get(cause)):
                    acting.add(value.key)
                else:
                    idle[value.key] = (
                        f"{cause}={getattr(member if cause in Member.model_fields else settings, cause)}"
                    )
        if refused := [key for key in idle if key not in acting]:
            causes = " or ".join(dict.fromkeys(idle[key] for key in refused))
            raise InputError(
                f"{' and '.join(refused)} would have no effect on a member with {causes}. Leave one side out."
            )

    def _change(self, change: Any, origin: Origin) -> None:
        if isinstance(change, dict):
            for index, keys in change.items():
                if (number := _whole(index)) is None or number >= len(self._own):
                    raise InputError(
                        f"members.{index}: members are numbered 0 to {len(self._own) - 1}. Set members=COUNT "
                        "first to have more, or use train.KEY for all of them."
                    )
                values, own = _values(f"members.{index}", keys, origin), self._own[number]
                self._own[number] = (_for_another_net(own) if "net" in values else own) | values
        elif (count := _whole(change)) is not None:
            if not 1 <= count <= MAX_MEMBERS:
                raise InputError(f"members is {count}. An ensemble has 1 to {MAX_MEMBERS} members.")
            self._own = [self._repeated(index) for index in range(count)]
        else:
            items = (change if isinstance(change, list) else str(change).split(",")) or [""]
            self._own = [self._listed(index, item, origin) for index, item in enumerate(items)]

    def _listed(self, index: int, item: Any, origin: Origin) -> _Keys:
        """A member of a new list goes on with the recipe of the one whose place it takes."""
        if not isinstance(item, dict):
            given = {"net": _Value(str(item).strip(), origin, "members")}
        elif origin is Origin.FILE and item.keys() >= _SAVED_KEYS:
            return _values(f"members.{index}", item, Origin.SAVED)
        else:
            given = _values(f"members.{index}", item, origin)
        recipe = {
            name: value
            for name, value in _for_another_net(self._repeated(index)).items()
            if name not in ("net", "model")
            and (value.origin is Origin.SAVED or (value.origin is Origin.PRESET and name not in self._shared))
        }
        return recipe | given

    def _repeated(self, index: int) -> _Keys:
        """The list repeats. A copy gets a new seed and fold, or it would learn what its original does."""
        original = index % len(self._own)
        member = dict(self._own[original])
        if index != original:
            member.pop("fold", None)
            if "seed" in member and (seed := _whole(member["seed"].value)) is not None:
                member["seed"] = replace(member["seed"], value=seed + index - original)
        return member

    def _check_kept(self, before: list[_Value]) -> None:
        kept = {"members", *(value.key for own in self._own for value in own.values())}
        for value in before:
            if value.origin is Origin.ASSIGNMENT and value.key not in kept:
                raise InputError(f"{value.key} would be lost, as `members` is set after it. Set that first.")

    def _fitted(self) -> Iterator[_Keys]:
        """Each member's values, less those for other nets. One that fits no net stays, to be refused."""
        members = [self._shared | own for own in self._own]
        taken = {v for keys in members for name, v in keys.items() if Member.takes(_plain(keys), name)}
        for keys in members:
            yield {
                name: value
                for name, value in keys.items()
                if Member.takes(_plain(keys), name)
                or not (value in taken or _is_overruled(value, keys.get("net")))
            }


def _is_overruled(value: _Value, other: _Value | None) -> bool:
    """Whether a value gives way to another: a preset's always does, and a file's does to an assignment."""
    assigned = other is not None and other.origin is Origin.ASSIGNMENT
    return value.origin is Origin.PRESET or (assigned and value.origin is not Origin.ASSIGNMENT)


def _may_idle(value: _Value, cause: _Value | None) -> bool:
    """A saved config.json lists every key, and a value that turns something off is true either way."""
    is_off = str(value.value).lower() in ("none", "false", "0")
    return is_off or value.origin is Origin.SAVED or _is_overruled(value, cause)


def _for_another_net(own: _Keys) -> _Keys:
    """A saved baseline has `weights=none` only because it takes none, which says nothing about a network."""
    return {k: v for k, v in own.items() if v.origin is not Origin.SAVED or Member.takes(_plain(own), k)}


def _values(group: str, keys: Any, origin: Origin) -> _Keys:
    if not isinstance(keys, dict):
        raise InputError(f"{group} is a group of settings. Name one of them, such as {group}.epochs=5.")
    return {name: _Value(value, origin, f"{group}.{name}") for name, value in keys.items()}


def _plain(keys: _Keys) -> Layer:
    return {name: value.value for name, value in keys.items()}


def _whole(value: Any) -> int | None:
    """The value as a whole number, such as 2.0 or +2. Anything else gives None, and validation reports it."""
    try:
        return _WHOLE.validate_python(value)
    except ValidationError:
        return None
