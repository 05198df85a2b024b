"""Tell which of a set's features are roads, by the columns that say what each feature is."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from roadseg.data.labels import road_words as words
from roadseg.data.labels.attributes import Tags, as_text
from roadseg.errors import InputError
from roadseg.messages import some_of

_LABEL_COLUMNS = ("class_name", "classname", "class_id", "classid", "label", "classification")
# GDAL, rasterio and ArcGIS keep a polygonised mask's values in these.
_RASTER_COLUMNS = ("dn", "raster_val", "gridcode")
_MAP_COLUMNS = (
    "class",
    "category",
    "fclass",
    "mtfcc",
    "subtype",
    "featurecla",
    "feature",
    "kind",
    "type",
    "layer",
)
_KIND_COLUMNS = (*_LABEL_COLUMNS, *_RASTER_COLUMNS, *_MAP_COLUMNS)
_MOST_CLASSES = 100
_NO = ("no", "n", "false", "f", "0")
_OSM_CLASSES = words.OSM_ROADS - {"yes"} | words.OSM_PATHS


class Feature(NamedTuple):
    tags: Tags
    is_line: bool


class Kind(NamedTuple):
    name: str
    """As in `highway=primary`, for the user to read."""
    is_road: bool


def kinds_of(features: Sequence[Feature], conditions: Sequence[str], source: str) -> list[Kind]:
    """`conditions` are those of data.road_filter, which take the place of all judging."""
    if conditions:
        kinds = _filtered(features, conditions, source)
    elif any(is_osm(tags) for tags, _ in features):
        kinds = [_osm_kind(feature) for feature in features]
    else:
        kinds = _judged(features, source)
    return [
        Kind("tunnel or covered", False) if kind.is_road and words.is_hidden(tags) else kind
        for kind, (tags, _) in zip(kinds, features, strict=True)
    ]


def is_osm(tags: Tags) -> bool:
    return not _OSM_CLASSES.isdisjoint(tags.get("highway", "").split(";"))


def _osm_kind(feature: Feature) -> Kind:
    if road_class := feature.tags.get("highway"):
        return Kind(f"highway={road_class}", not words.OSM_ROADS.isdisjoint(road_class.split(";")))
    return _other_osm_kind(feature) or Kind("no highway", False)


def _other_osm_kind(feature: Feature) -> Kind | None:
    tags, others = feature.tags, words.OSM_LINE_KEYS if feature.is_line else words.OSM_AREA_KEYS
    keys = sorted(key for key in others & tags.keys() if tags[key] not in _NO)
    return Kind(f"{keys[0]}={tags[keys[0]]}", False) if keys else None


def _filtered(features: Sequence[Feature], conditions: Sequence[str], source: str) -> list[Kind]:
    wanted: dict[str, set[str]] = defaultdict(set)
    unwanted: dict[str, set[str]] = defaultdict(set)
    for condition in set(conditions) - {"all"}:
        key, _, values = condition.partition("=")
        side = unwanted if key.endswith("!") else wanted
        side[key.rstrip("!").strip().lower()] |= set(map(as_text, values.split("|")))
    keys = sorted({*wanted, *unwanted})
    columns = {key for tags, _ in features for key in tags}
    if features and (lacking := [key for key in keys if key not in columns]):
        raise InputError(
            f"data.road_filter names {lacking[0]}, which no feature in {source} has. "
            f"Their attributes are: {some_of(sorted(columns), 30) if columns else 'none'}."
        )

    def kind(feature: Feature) -> Kind:
        own = {key: feature.tags.get(key, "") for key in keys}
        passes = all(values.intersection(own[key].split(";")) for key, values in wanted.items())
        passes &= not any(values.intersection(own[key].split(";")) for key, values in unwanted.items())
        return Kind(" ".join(f"{key}={value}" for key, value in own.items()) or _shape(feature), passes)

    return list(map(kind, features))


def _judged(features: Sequence[Feature], source: str) -> list[Kind]:
    values: dict[str, set[str]] = defaultdict(set)
    for tags, _ in features:
        for key, value in tags.items():
            values[key].add(value)
    # A column of any other name gives itself away by holding a road beside a word such as `building`.
    columns = [key for key in _KIND_COLUMNS if key in values]
    columns += [key for key, found in sorted(values.items()) if key not in columns and _names_things(found)]

    def kind(feature: Feature) -> Kind:
        own = [(key, feature.tags[key]) for key in columns if key in feature.tags]
        for verdict in ("other", "road"):
            for key, value in own:
                if words.verdict_on(value) == verdict:
                    return Kind(f"{key}={value}", verdict == "road")
        return _other_osm_kind(feature) or Kind(_shape(feature), True)

    kinds = list(map(kind, features))
    for key in columns:
        drawn = [feature for feature, own in zip(features, kinds, strict=True) if own.is_road]
        _refuse_doubt(key, values[key], drawn, source)
    return kinds


def _names_things(values: set[str]) -> bool:
    if len(values) > _MOST_CLASSES:
        return False
    has_road = any(map(_says_road, values))
    return has_road and any(" " not in value and words.verdict_on(value) == "other" for value in values)


def _says_road(value: str) -> bool:
    return not words.GENERIC.isdisjoint(words.words_of(value))


def _refuse_doubt(key: str, values: set[str], drawn: Sequence[Feature], source: str) -> None:
    """An unknown class is a kind of road only if nothing shows that the column has other things too."""
    verdicts = {words.verdict_on(value) for value in values}
    has_generic = bool(values & words.GENERIC)
    has_road_classes = any(words.verdict_on(value) == "road" for value in values - words.GENERIC)

    def is_doubtful(value: str, is_line: bool) -> bool:
        is_known = words.verdict_on(value) == "road"
        if not is_line:  # Beside `road`, `residential` may be a land use.
            is_land_use = has_generic and not _says_road(value)
            return len(values) > 1 and (not is_known or is_land_use)
        if is_known or value in ("", "unknown"):
            return False
        are_labels = has_generic or (key in _LABEL_COLUMNS and len(values) > 1)
        return "other" in verdicts or (are_labels and not has_road_classes)

    cases = {(feature.tags.get(key, ""), feature.is_line) for feature in drawn}
    if names := sorted({value or "(empty)" for value, is_line in cases if is_doubtful(value, is_line)}):
        example = min(values, key=lambda value: (not _says_road(value), value == "0", value))
        raise InputError(
            f"{source} has features whose {key} is {some_of(names, 10)}, which may or may not be roads. Name "
            f"the roads, as in data.road_filter='{key}={example}', or set data.road_filter=all."
        )


def _shape(feature: Feature) -> str:
    return "lines" if feature.is_line else "polygons"
