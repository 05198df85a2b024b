"""Which settings each command reads, so that an assignment that it would ignore is refused.

Presets and settings files describe a whole run, and each command takes its part of them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from roadseg.errors import InputError
from roadseg.settings.area import AreaSettings
from roadseg.settings.graph import GraphSettings
from roadseg.settings.layers import assigned_keys
from roadseg.settings.run import Settings
from roadseg.settings.tasks import LABELS_OF, task_reads

# What the user most likely wants of a command that does not read the key on the left.
_HINTS = {
    "data.bands": "A model reads the bands that it was trained on, so give imagery with those bands.",
    "data.value_range": "A model keeps the value range that it was trained with. Leave it out.",
}
_NEAREST = {
    "data.resolution_m": (
        "predict.model_resolution_m",
        "predict.image_resolution_m",
        "graph.assumed_resolution_m",
    ),
    "export.threshold": ("export.pixel_threshold",),
    "export.pixel_threshold": ("export.threshold",),
}


@dataclass(frozen=True)
class Scope:
    command: str
    keys: tuple[str, ...]
    """Whole groups and single keys."""
    but: tuple[str, ...] = ()
    acting: tuple[str, ...] = ()
    """Keys that act in this command whatever the other settings are."""

    def reads(self, key: str) -> bool:
        names = {key, key.partition(".")[0]}
        return not names.isdisjoint(self.keys) and names.isdisjoint(self.but)

    def without(self, *keys: str, command: str) -> Self:
        return replace(self, command=command, but=(*self.but, *keys))

    def check(self, settings: Settings, assignments: Iterable[str]) -> None:
        idle = dict(_idle_keys(settings))
        for key in assigned_keys(assignments):
            if not self.reads(key):
                raise InputError(f"{key} has no effect on `roadseg {self.command}`. {self._hint(key)}")
            if not task_reads(settings.task, key):
                raise InputError(f"{key} has no effect on {LABELS_OF[settings.task]}. Leave it out.")
            if key in idle and key not in self.acting:
                raise InputError(f"{key} has no effect {idle[key]}, or leave it out.")

    def _hint(self, key: str) -> str:
        if nearest := [other for other in _NEAREST.get(key, ()) if self.reads(other)]:
            return f"Did you mean {' or '.join(nearest)}?"
        if key in _HINTS and self.reads("predict"):
            return _HINTS[key]
        return "Leave it out. Settings that several commands share go in a --config file."


def _idle_keys(settings: Settings) -> Iterator[tuple[str, str]]:
    """Keys that other settings put out of action, each with the cause and its fix."""
    if not settings.area.requested:
        for key in AreaSettings.model_fields.keys() - {"bbox", "polygons", "cities"}:
            yield f"area.{key}", "without an area. Name one in area.bbox, area.polygons or area.cities"
    if settings.augment.folds > 1:
        yield "augment.validation_share", f"with {settings.augment.folds} folds. Set augment.folds=1"
    if not settings.augment.variants:
        yield "augment.warp", "with no warped copies. Set augment.variants"
    if settings.data.upright and settings.predict.tta in ("flips", "d4"):
        yield "predict.tta", "beyond the mirror on upright images. Set predict.tta=mirror"
    if settings.task == "classes":
        yield (
            "export.pixel_threshold",
            "on exclusive classes, as the likeliest class wins. Weigh one in the table",
        )
    if settings.task == "classes" and not settings.export.road_class:
        for key in (*_OF_ROADS, *(f"graph.{key}" for key in GraphSettings.model_fields)):
            yield key, "on exclusive classes, as the likeliest class wins. Name one in export.road_class"
    if settings.ensemble.weights:
        yield "ensemble.weighting", "on given weights. Unset ensemble.weights"


_OF_ROADS = ("export.threshold", "export.min_component_px", "export.sample_submission")
_IMAGERY = ("data.bands", "data.infrared", "data.blank_fill", "data.value_range")
_SAMPLING = tuple(
    f"area.{key}" for key in ("count", "seed", "min_road_share", "exclude", "exclude_bbox", "osm_file")
)
_TRACING = ("export.pixel_threshold", "export.min_component_px", "export.road_class", "graph")

RUN = Scope("run", ("train", *Settings.model_fields), but=("diff",))
FETCH = Scope("fetch", ("data", "area", "start_from"))
FETCH_WHOLE = Scope("fetch --whole", ("area",), but=_SAMPLING)
CHECK_IMAGES = Scope("check-images", (*_IMAGERY, "start_from"))
AUGMENT = Scope("augment", ("augment", "start_from"))
TRAIN = Scope("train", ("train", "members", "device", "start_from", "augment.folds"))
PREDICT = Scope("predict", ("predict", "device"))
ENSEMBLE = Scope("ensemble", ("ensemble",))
VOTE = Scope("ensemble A.csv B.csv", ("ensemble.weights", "export.threshold", "export.sample_submission"))
EVALUATE = Scope(
    "evaluate",
    ("data", "export", "graph"),
    but=(
        "data.bands",
        "data.infrared",
        "data.upright",
        "data.value_range",
        "data.resolution_m",
        "data.tile_px",
        "data.credit",
        "export.sample_submission",
        "export.road_class",
    ),
)
EXPORT = Scope("export", ("export", "graph", "data.classes"))
EXPORT_MODEL = Scope("export --model", ("predict.tta", "predict.model_resolution_m"))
GATHER = Scope("gather", ("area", "predict.model_resolution_m", "predict.image_resolution_m"), but=_SAMPLING)
JOIN = Scope("join", ("ensemble.review_places",))
DELIVER = Scope("deliver", _TRACING, but=("graph.buffer_m",))
REGION = Scope(
    "region", (*GATHER.keys, *PREDICT.keys, *JOIN.keys, *DELIVER.keys), but=(*GATHER.but, *DELIVER.but)
)


def export_scope(format: str, settings: Settings) -> Scope:
    if settings.task == "overlapping":
        unread_by_files = () if format in ("csv", "rle") else ("export.sample_submission",)
        return EXPORT.without(*unread_by_files, command=f"export --format {format}")
    if settings.task == "boxes":
        return EXPORT
    unread = {
        # Specks are found at the pixel threshold.
        "csv": ("graph",) if settings.export.min_component_px else ("graph", "export.pixel_threshold"),
        "rle": ("graph", "export.threshold"),
        "masks": ("graph", "export.threshold", "export.sample_submission"),
        "geotiff": ("graph", "export.threshold", "export.sample_submission"),
    }.get(format, ("graph.buffer_m", "export.threshold", "export.sample_submission"))
    return EXPORT.without(*unread, command=f"export --format {format}")


EVALUATE_FILE = EVALUATE.without(
    "export", "data.blank_fill", "graph.assumed_resolution_m", command="evaluate --predictions ROAD_FILE"
)
_OVERPASS = tuple(
    f"area.{key}" for key in ("overpass_url", "requests_per_second", "retries", "backoff_s", "timeout_s")
)


def diff_scope(*, of_file: bool, overpass: bool) -> Scope:
    """A road file has no pixels to threshold, but its polygons are traced, as a map's are."""
    fetching = _OVERPASS if overpass else ()
    keys = ("diff", "data.road_filter", "data.road_width_m", "data.credit", *fetching)
    command = f"diff{' --predictions ROAD_FILE' * of_file} --roads {'osm' if overpass else 'FILE'}"
    unread = ("graph.buffer_m", "graph.assumed_resolution_m")
    return Scope(command, (*keys, *(("graph",) if of_file else _TRACING)), unread, fetching)
