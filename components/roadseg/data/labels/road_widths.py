"""How wide a road looks from above, going by its OpenStreetMap tags or a label file's attributes."""

import re
from collections.abc import Mapping

LANE_M = 3.5
MAX_WIDTH_M = 100.0
# One carriageway: OpenStreetMap draws a divided road as two ways.
CLASS_WIDTHS_M = {
    "motorway": 14.0,
    "trunk": 12.0,
    "primary": 11.0,
    "secondary": 10.0,
    "tertiary": 9.0,
    "motorway_link": 6.0,
    "trunk_link": 6.0,
    "primary_link": 5.0,
    "secondary_link": 5.0,
    "tertiary_link": 5.0,
    "residential": 8.0,
    "unclassified": 6.0,
    "road": 6.0,
    "busway": 6.0,
    "living_street": 5.0,
    "service": 4.0,
    "track": 3.0,
}
_FOR_PEOPLE = {"footway", "path", "cycleway", "bridleway", "steps", "pedestrian", "corridor", "platform"}
_NOT_BUILT = {"proposed", "planned", "construction", "abandoned", "razed", "no"}
# Exports spell a missing attribute in all these ways.
_MISSING = {"", "none", "null", "nan", "<na>"}
_NO = {"no", "false", "f", "0", "0.0"}

_NUMBER = r"(\d+(?:[.,]\d+)?)"
_METRES = re.compile(rf"{_NUMBER}\s*(?:m|met(?:er|re)s?)?")
_FEET = re.compile(rf"{_NUMBER}\s*(?:'|ft|feet)\s*(?:{_NUMBER}\s*(?:\"|in))?")


def width_m(tags: Mapping[str, object], default_m: float) -> float | None:
    """The width from `width`, else `lanes`, else the `highway` class; None if no road can be seen."""
    text = {key.lower(): str(value).strip().lower() for key, value in tags.items()}
    text = {key: value for key, value in text.items() if value not in _MISSING}
    road_class = text.get("highway", "")
    hidden = any(text.get(key, "no") not in _NO for key in ("tunnel", "covered"))
    if hidden or road_class in _FOR_PEOPLE or road_class in _NOT_BUILT:
        return None
    for width in (_length_m(text.get("width", "")), _lanes_m(text.get("lanes", ""))):
        if 0 < width <= MAX_WIDTH_M:
            return width
    return CLASS_WIDTHS_M.get(road_class, default_m)


def _length_m(text: str) -> float:
    """0 for what is no length, such as `narrow`."""
    if metres := _METRES.fullmatch(text):
        return _number(metres[1])
    if feet := _FEET.fullmatch(text):
        return 0.3048 * _number(feet[1]) + 0.0254 * _number(feet[2] or "0")
    return 0


def _lanes_m(text: str) -> float:
    return LANE_M * _number(text) if re.fullmatch(_NUMBER, text) else 0


def _number(text: str) -> float:
    return float(text.replace(",", "."))
