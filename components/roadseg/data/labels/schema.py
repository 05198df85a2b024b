"""The label schema as far as the settings and tables give it, before any image or mask is read."""

from pathlib import Path

from roadseg import storage
from roadseg.artifacts.dataset import DatasetManifest
from roadseg.artifacts.manifest import kind_of, task_in
from roadseg.artifacts.schema import ROADS, LabelClass, LabelSchema
from roadseg.data.tables import boxes
from roadseg.data.tables.class_runs import ClassRuns
from roadseg.data.tables.classes import read_classes
from roadseg.data.tables.sheet import has_columns, is_csv
from roadseg.data.tables.submission import COLUMNS, read_table
from roadseg.errors import InputError
from roadseg.settings.data import DataSettings


def mask_schema(settings: DataSettings, known: LabelSchema | None = None) -> LabelSchema:
    """Of masks and vectors. `known` is that of the predictions or the data that they go with."""
    ignored = () if settings.ignore_value is None else (settings.ignore_value,)
    labels = read_classes(settings.classes) if settings.classes else known
    if labels and labels.is_exclusive:
        classes = [
            label.model_copy(update={"values": tuple(v for v in label.values if v not in ignored)})
            for label in labels.classes
        ]
        return labels.model_copy(
            update={"classes": tuple(classes), "ignored_values": (*labels.ignored_values, *ignored)}
        )
    road = LabelClass(name=ROADS.classes[0].name, values=settings.road_values or ())
    return LabelSchema(kind=ROADS.kind, classes=(road,), ignored_values=ignored)


def declared_schema(
    settings: DataSettings, data: storage.Uri | None, labels: storage.Uri | None
) -> LabelSchema:
    if stored := _dataset_schema(labels or data):
        return stored
    if labels and is_table(labels):
        return (
            boxes.BoxTable(labels).schema
            if table_kind(labels) == "boxes"
            else ClassRuns(read_table(labels)).schema
        )
    return mask_schema(settings)


def task_of(data: storage.Uri | None, labels: storage.Uri | None) -> str | None:
    """The task that the files show. Masks and vectors show none, as the settings say what they hold."""
    if labels and is_table(labels):
        return table_kind(labels)
    return task_in(source) if (source := labels or data) else None


def is_table(uri: storage.Uri) -> bool:
    return is_csv(uri) and not Path(uri).is_dir()


def table_kind(uri: storage.Uri) -> str:
    if has_columns(uri, boxes.COLUMNS):
        return "boxes"
    if has_columns(uri, COLUMNS):
        return "overlapping"
    raise InputError(
        f"{uri} has no header row that names boxes or run lengths. Start it with 'image_name,x1,x2,y1,y2', "
        "'Image_Label,EncodedPixels' or 'ImageId,ClassId,EncodedPixels'. Classes go to --classes."
    )


def _dataset_schema(uri: storage.Uri | None) -> LabelSchema | None:
    if uri and storage.file_size(uri) is None and kind_of(uri) == DatasetManifest.KIND:
        return DatasetManifest.read(uri).labels
    return None
