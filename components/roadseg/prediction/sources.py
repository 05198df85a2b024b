"""Whatever can stand as predictions: the artifact, a RUN, a submission CSV, or any tool's grey images."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from roadseg import storage
from roadseg.artifacts.manifest import kind_of
from roadseg.artifacts.predictions import MasksManifest, Predictions, PredictionsManifest, open_maps
from roadseg.artifacts.region import RegionManifest
from roadseg.artifacts.run import PREDICTIONS, RunManifest
from roadseg.artifacts.schema import ROADS
from roadseg.data.files.listing import find_images
from roadseg.data.labels.masks import MaskSet
from roadseg.errors import InputError
from roadseg.roads.submissions.reading import read_submission
from roadseg.roads.submissions.table import is_submission


@contextmanager
def open_predictions(uri: storage.Uri, part: bool = False) -> Iterator[Predictions]:
    """`part` allows a shard. CSVs and plain images carry no schema, and are taken for roads."""
    if is_submission(uri):
        yield read_submission(uri)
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
        with find_images(uri) as files:
            uris = dict(files)
            maps = MaskSet(uris.values(), None)
            yield Predictions(str(uri), tuple(uris), lambda name, _: maps.open(uris[name]), ROADS)
    else:
        raise InputError(f"{uri} is a {kind} artifact, not predictions. Make some with `roadseg predict`.")
