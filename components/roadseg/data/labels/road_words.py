"""What map providers and labelling tools call roads, and the things that they export beside them."""

import re
from functools import lru_cache
from typing import Literal

from roadseg.data.labels.attributes import Tags
from roadseg.data.labels.road_widths import CLASS_WIDTHS_M

Verdict = Literal["road", "other", "unknown"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


OSM_ROADS = {*CLASS_WIDTHS_M, "raceway", "bus_guideway", "escape", "minor", "yes"}
OSM_PATHS = _words("footway path cycleway bridleway steps pedestrian corridor platform proposed construction")
OSM_LINE_KEYS = _words("waterway railway barrier aerialway aeroway power")
"""A feature that has one of these and no `highway` is no road."""
OSM_AREA_KEYS = OSM_LINE_KEYS | _words("building landuse natural boundary")
GENERIC = _words("road roads street streets roadway")
"""A class of this name is one among other things, whereas `primary` is one among other roads."""
_NOUNS = GENERIC | _words("""
    highway avenue boulevard lane drive court place way parkway circle terrace crescent close loop
    rd st ave av blvd ln dr ct pl pkwy cir ter hwy
""")
_ROADS = _NOUNS | _words("""
    motorway freeway expressway tollway beltway bypass interstate trunk primary secondary tertiary
    major minor arterial collector local residential unclassified service access link ramp slip roundabout
    track busway alley driveway aisle carriageway paved unpaved asphalt gravel dirt bridge overpass
    intersection junction
""")
_NEVER = OSM_PATHS | _words("""
    footpath sidewalk walkway crosswalk stairs stairway bike bikeway bicycle cycle planned abandoned razed
    rail railroad tram tramway subway metro monorail funicular transit aerialway ferry runway taxiway
    nonroad sign marking tennis basketball
""")
_OTHERS = _words("""
    trail railway water waterway river stream creek canal drain ditch lake pond sea coastline pier dam
    fence wall barrier hedge boundary border powerline pipeline contour
    building house roof vegetation tree forest grass field farmland cropland agriculture soil barren land
    car vehicle lot background unlabeled unlabelled clutter void ignore aoi
""")
"""These are no road, unless the value ends in a noun for one, as `Forest Road` does."""
_NEGATED = re.compile(r"\b(no|non|not)( an?)? (road|street)")
# The US census's feature classes. Its other codes are rails, waters, boundaries and paths.
_MTFCC = re.compile(r"[cghklprs][0-9]{4}")
_MTFCC_ROADS = _words("s1100 s1200 s1400 s1500 s1630 s1640 s1730 s1740 s1750 s1780")
_YES = _words("yes y true t 1 -1 building_passage passage avalanche_protector covered arcade colonnade")


def words_of(value: str) -> list[str]:
    return re.findall(r"[a-z]+", value)


@lru_cache(maxsize=4096)
def verdict_on(value: str) -> Verdict:
    """For a value in a column of classes, such as `Local Road`, `track_grade2` or `ferry route`."""
    if _MTFCC.fullmatch(value):
        return "road" if value in _MTFCC_ROADS else "other"
    words = words_of(value)
    stems = {*words, *(word.removesuffix("s") for word in words)}
    if stems & _NEVER or _NEGATED.search(" ".join(words)):
        return "other"
    if _NOUNS.intersection(words[-1:]) or "vehicular" in words:
        return "road"
    return "other" if stems & _OTHERS else "road" if stems & _ROADS else "unknown"


def is_hidden(tags: Tags) -> bool:
    """Whether a road runs in a tunnel or under a roof."""
    flags = tags.get("road_flags", "")  # Overture's flags may hold for a stretch only, given as `between`.
    return (
        any(tags.get(key) in _YES for key in ("tunnel", "is_tunnel", "covered", "indoor"))
        or any("tunnel" in tags.get(key, "") for key in ("brunnel", "structure", "roadstructure"))
        or tags.get("location") == "underground"
        or ("is_tunnel" in flags and not re.search(r"between\W+[0-9]", flags))
    )
