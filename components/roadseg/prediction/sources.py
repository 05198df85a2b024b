"""Whatever can stand as predictions: the artifact, a RUN, a submission CSV, or any tool's grey images."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import NoReturn

from roadseg import storage
from roadseg.artifacts.manifest import kind_of, task_in
from roadseg.artifacts.masks import MasksManifest
from roadseg.artifacts.predictions import Predictions, PredictionsManifest, open_maps
from roadseg.artifacts.region import RegionManifest
from roadseg.artifacts.run import MEMBERS, MODEL, PREDICTIONS, RunManifest
from roadseg.artifacts.schema import ROADS, LabelSchema
from roadseg.data.files.listing import find_images, is_file
from roadseg.data.labels.class_masks import ClassMaskSet
from roadseg.data.labels.masks import MaskSet
from roadseg.data.tables import boxes
from roadseg.data.tables.class_runs import ClassRuns, has_classes
from roadseg.data.tables.sheet import has_columns, is_csv
from roadseg.data.tables.submission import read_table
from roadseg.errors import InputError
from roadseg.geo.grid import Grid
from roadseg.roads.submissions.reading import read_submission


@contextmanager
def open_predictions(
    uri: storage.Uri, part: bool = False, known: LabelSchema = ROADS
) -> Iterator[Predictions]:
    """`part` allows a shard. `known` says what plain images and CSVs hold, as they carry no schema."""
    if is_csv(uri):
        yield _read_csv(uri, known)
        return
    kind = kind_of(uri)
    if kind == RunManifest.KIND:
        run = RunManifest.read(uri)
        with open_predictions(storage.join(uri, PREDICTIONS)) as predictions:
            yield replace(predictions, thresholds=run.thresholds)
    elif kind == RegionManifest.KIND:
        with open_predictions(storage.join(uri, PREDICTIONS)) as predictions:
            yield predictions
    elif kind == PredictionsManifest.KIND:
        with open_maps(uri) as predictions:
            if predictions.part and not part:
                raise InputError(
                    f"{uri} is only one shard of a prediction. Join them all with `roadseg join`."
                )
            yield predictions
    elif kind in (None, MasksManifest.KIND):
        labels = MasksManifest.read(uri).labels if kind else known
        if labels.table:
            raise InputError(
                f"{uri} holds masks, and {labels.meaning} are scored from a CSV or from `roadseg predict`."
            )
        with find_images(uri) as files:
            uris = dict(files)
            maps = (
                ClassMaskSet(uris.values(), labels) if labels.is_exclusive else MaskSet(uris.values(), None)
            )
            yield Predictions(str(uri), tuple(uris), lambda name, _: maps.open(uris[name]), labels)
    else:
        raise InputError(f"{uri} is a {kind} artifact, not predictions. Make some with `roadseg predict`.")


def with_table(predictions: Predictions, known: LabelSchema) -> Predictions:
    """A table of classes that the user gives takes the place of the predictions' own ids and categories."""
    if not known.is_exclusive:
        return predictions
    if known.meaning != predictions.labels.meaning:
        raise InputError(
            f"{predictions.source} predicts {predictions.labels.meaning}, and the table has {known.meaning}. "
            "Give the same classes in the same order."
        )
    return replace(predictions, labels=known)


def kind_of_predictions(uri: storage.Uri) -> str | None:
    """The task that predictions or a model are of, without opening their maps. Plain images show none."""
    if is_csv(uri):
        return (
            "boxes"
            if has_columns(uri, boxes.COLUMNS)
            else "overlapping"
            if has_classes(read_table(uri))
            else None
        )
    inner = (storage.join(uri, PREDICTIONS), storage.join(uri, MEMBERS, "0", MODEL))
    is_whole = not is_file(str(uri)) and kind_of(uri) in (RunManifest.KIND, RegionManifest.KIND)
    return next(filter(None, map(task_in, inner if is_whole else [uri])), None)


def _read_csv(uri: storage.Uri, known: LabelSchema) -> Predictions:
    if has_columns(uri, boxes.COLUMNS):
        found = boxes.BoxTable(uri)
        suffixes = {key: cell.removeprefix(key) for key, cell in found.ids.items()}
        return Predictions(
            str(uri),
            tuple(found.boxes),
            _no_maps,
            found.schema,
            sized=False,
            boxes=found.boxes,
            suffixes=suffixes,
        )
    table = read_table(uri)
    if not has_classes(table) and known.kind != "overlapping":
        return read_submission(table)
    runs = ClassRuns(table)
    # A file with a column of classes need not have a row for each.
    if (
        known.kind == "overlapping"
        and table.class_title
        and (not runs.schema.names or set(known.names) & set(runs.schema.names))
    ):
        runs.add_classes(known.names)
    return Predictions(
        str(uri),
        tuple(runs),
        lambda name, grid: nullcontext(runs.masks(name, grid)),
        runs.schema,
        sized=False,
        suffixes=runs.suffixes,
        runs=runs,
    )


def _no_maps(name: str, grid: Grid | None) -> NoReturn:
    raise InputError(f"{name} has a box and no map. Give predictions of maps.")
