"""A feature's attributes as plain lower-case text, however its source nests and spells them."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

Tags = dict[str, str]

# Exports spell a missing attribute in all these ways.
_MISSING = {"", "none", "null", "nan", "<na>", "[]"}
_HSTORE_PAIR = re.compile(r'"((?:[^"\\]|\\.)*)"\s*=>\s*"((?:[^"\\]|\\.)*)"')
# GDAL, osm2pgsql, pyrosm and osmtogeojson keep the OpenStreetMap tags that have no column in one of these.
_TAG_COLUMNS = ("other_tags", "all_tags", "tags")
# OSMnx lists the values of the ways that it merges into one edge.
_LIST = re.compile(r"\[[^{}]+\]")


def as_tags(attributes: Mapping[str, object]) -> Tags:
    own = {key.strip().lower(): value for key, value in attributes.items()}
    nested = {
        key: value for column in _TAG_COLUMNS for key, value in _unpacked(own.pop(column, None)).items()
    }
    texts = ((key.lower(), as_text(value)) for source in (nested, own) for key, value in source.items())
    return {key: text for key, text in texts if text not in _MISSING}


def is_missing(value: object) -> bool:
    return as_text(value) in _MISSING


def as_text(value: object) -> str:
    if isinstance(value, dict) and "name" in value:  # Labelling tools give a class as an object.
        value = value["name"]
    text = str(value).strip().lower()
    if _LIST.fullmatch(text):
        text = ";".join(
            part.strip(" '\"") for part in text[1:-1].split(",")
        )  # As OpenStreetMap writes lists.
    # A column of whole numbers is read as floats if any is missing.
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else text


def _unpacked(value: object) -> Mapping[str, object]:
    if isinstance(value, str):
        if pairs := _HSTORE_PAIR.findall(value):
            return dict(pairs)
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {}
