"""Read a settings file or a KEY=VALUE assignment as a layer: nested keys whose values are still text."""

from collections.abc import Iterable
from typing import Any

import yaml

from roadseg import storage
from roadseg.errors import InputError

Layer = dict[str, Any]

MAX_FILE_BYTES = 1 << 20
MAX_VALUES = 100_000
"""Counted with aliases expanded, as a few lines of them can stand for billions."""
_NULLS = ("null", "Null", "NULL", "~")


class _Loader(yaml.BaseLoader):
    """Leaves every value as text for pydantic, so that `no` or `010` cannot change meaning."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key in (key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key in seen:
                raise yaml.YAMLError(f"it gives '{key}' twice. Merge the two")
            seen.add(key)
        mapping = super().construct_mapping(node, deep)
        shared = mapping.pop("<<", {})
        if not isinstance(shared, dict):
            raise yaml.YAMLError("'<<' takes one mapping, as in '<<: *name'")
        return shared | mapping


def read_settings_file(uri: str) -> Layer:
    if (storage.file_size(uri) or 0) > MAX_FILE_BYTES:
        raise InputError(
            f"{uri} is over {MAX_FILE_BYTES:,} bytes, so it is no settings file. Check the path."
        )
    try:
        content = _parse(storage.read_bytes(uri).replace(b"\t", b" "))
    except yaml.reader.ReaderError:
        raise InputError(f"{uri} is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.YAMLError as error:
        reason = str(error).replace('in "<byte string>", ', "at ")
        raise InputError(f"{uri} is not valid JSON or YAML: {reason}") from None
    if not isinstance(content, dict):
        raise InputError(f"{uri} holds no settings. Write keys and values, such as 'train: {{epochs: 5}}'.")
    # A group whose keys are all commented out is left with no value.
    return {key: value for key, value in content.items() if value != ""}


def parse_assignment(assignment: str) -> Layer:
    key, equals, value = assignment.partition("=")
    if not equals or not key.strip():
        raise InputError(f"'{assignment}' is not a setting. Write KEY=VALUE, such as train.epochs=5.")
    value = value.strip()
    try:
        layer: Layer = _nest({key: _parse(value) if value.startswith(("[", "{")) else value})
    except yaml.YAMLError as error:
        raise InputError(f"The value of {key} is not valid: {error}") from None
    return layer


def assigned_keys(assignments: Iterable[str]) -> list[str]:
    """The keys that assignments set, such as `data.bands`, `members.0` or `device`."""
    groups = [group for assignment in assignments for group in parse_assignment(assignment).items()]
    return [
        key
        for name, value in groups
        for key in ([f"{name}.{inner}" for inner in value] if isinstance(value, dict) else [name])
    ]


def merge(target: Layer, layer: Layer, *, override: bool = True) -> None:
    for key, value in layer.items():
        if isinstance(value, dict) and isinstance(target.get(key), dict):
            merge(target[key], value, override=override)
        elif override or target.get(key, value) == value:
            target[key] = value
        else:
            raise yaml.YAMLError(f"it gives '{key}' twice, in two spellings. Keep one")


def _parse(text: str | bytes) -> Any:
    try:
        content = yaml.load(text, _Loader)
        values = [content]
        for value in values:
            values += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
            if len(values) > MAX_VALUES:
                raise yaml.YAMLError(f"it has over {MAX_VALUES:,} values")
        return _nest(content)
    except RecursionError:
        raise yaml.YAMLError("it is nested too deeply") from None


def _nest(value: Any) -> Any:
    """Expand dotted keys, fold the keys' case and hyphens, and read `null`."""
    if isinstance(value, list):
        return [_nest(item) for item in value]
    if not isinstance(value, dict):
        return None if value is None or value in _NULLS else _text(value)
    nested: Layer = {}
    for key, item in value.items():
        head, _, rest = _text(key).strip().lower().replace("-", "_").partition(".")
        merge(nested, {head: _nest({rest: item} if rest else item)}, override=False)
    return nested


def _text(value: str) -> str:
    """JSON escapes a character beyond U+FFFF as two halves, which YAML's reader leaves apart."""
    try:
        return value.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise yaml.YAMLError(f"{value!a} is not UTF-8 text") from None
