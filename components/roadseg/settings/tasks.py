"""The tasks by name, and the settings that only some of them read."""

from typing import Literal

TaskName = Literal["roads", "classes", "overlapping", "boxes"]

LABELS_OF = {
    "roads": "roads",
    "classes": "exclusive classes",
    "overlapping": "overlapping labels",
    "boxes": "boxes",
}

_READERS = {
    ("roads",): "data.road_values data.road_filter data.max_road_share train.road_weight",
    ("classes",): "data.classes data.class_attribute export.road_class",
    ("roads", "classes"): "data.ignore_value data.labelled_area data.road_width_m area graph",
    ("roads", "classes", "boxes"): "data.tile_px",
    ("roads", "classes", "overlapping"): (
        "data.resolution_m augment.variants augment.warp train.scale train.crop_px train.loss "
        "predict.model_resolution_m predict.image_resolution_m "
        "predict.window_px predict.overlap_px predict.blend ensemble.review_places "
        "export.threshold export.pixel_threshold export.min_component_px"
    ),
    ("overlapping",): (
        "export.size export.shape export.clear_black export.never_empty export.presence_threshold "
        "export.empty_ids"
    ),
    ("boxes",): "train.image_size train.box_target train.box_error",
}
_READ_BY = {key: tasks for tasks, keys in _READERS.items() for key in keys.split()}


def task_reads(task: str, key: str) -> bool:
    return task in _READ_BY.get(key, _READ_BY.get(key.partition(".")[0], LABELS_OF))
