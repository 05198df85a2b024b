"""How wide a road looks from above, going by its OpenStreetMap tags or a label file's attributes."""

import re

from roadseg.data.labels.attributes import Tags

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

_NUMBER = r"(\d+(?:[.,]\d+)?)"
_METRES = re.compile(rf"{_NUMBER}\s*(?:m|met(?:er|re)s?)?")
_FEET = re.compile(rf"{_NUMBER}\s*(?:'|ft|feet)\s*(?:{_NUMBER}\s*(?:\"|in))?")


def width_m(tags: Tags, default_m: float) -> float:
    """From the stated width, else the number of lanes, else the road's class."""
    stated = [_length_m(tags[key]) for key in ("width", "width_m", "widthmeters") if key in tags]
    for width in (*stated, _lanes_m(tags.get("lanes", ""))):
        if 0 < width <= MAX_WIDTH_M:
            return width
    listed = ";".join(tags.get(key, "") for key in ("highway", "fclass", "class"))
    classes = (name.partition("_grade")[0] for name in listed.split(";"))
    # Only OpenStreetMap means a narrow road of unknown class by `road`.
    known = [name for name in classes if name in CLASS_WIDTHS_M and (name != "road" or "highway" in tags)]
    return CLASS_WIDTHS_M[known[0]] if known else default_m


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
