"""Make probability maps of images, with one model or with a run's whole ensemble."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from roadseg import storage
from roadseg.artifacts.destination import check_apart
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.predictions import VALIDATION, PredictionsManifest, open_maps
from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.run import RunManifest
from roadseg.artifacts.trained import check_maps_regions, open_trained
from roadseg.data.files.listing import ImageFile, find_images, image_credits
from roadseg.errors import InputError
from roadseg.models.loading import load_predictor
from roadseg.prediction.ensemble.combining import write_ensemble
from roadseg.prediction.origins import imagery_digest, origin_of
from roadseg.prediction.predicting import write_predictions
from roadseg.prediction.requests import MapRequest, image_requests, validation_requests
from roadseg.prediction.resolution import check_scales, resolutions_of
from roadseg.prediction.symmetries import allowed_symmetries
from roadseg.settings.prediction import EnsembleSettings, PredictSettings
from roadseg.settings.training import Device
from roadseg.storage import temporary_folder
from roadseg.tasks.table import task_for

log = logging.getLogger(__name__)


def predict(
    model: storage.Uri,
    images: storage.Uri,
    out: storage.Uri,
    settings: PredictSettings,
    *,
    dataset: storage.Uri | None = None,
    device: Device = "auto",
    part: tuple[int, int] | None = None,
) -> None:
    """`dataset` adds maps of its items that the model never saw. `part` is a shard's index and the count."""
    if part and not 0 <= part[0] < part[1]:
        raise InputError(f"There is no part {part[0]} of {part[1]}. Parts count from 0.")
    trained = open_trained(model)
    if trained.run and dataset:
        raise InputError(f"{model} is a run, whose ensemble is already fitted. Leave --dataset out.")
    if part:
        check_maps_regions(trained)
    check_apart(out, images)
    with find_images(images) as files, new_artifact(out, PredictionsManifest.KIND) as folder:
        # With a dataset, this is one member of a run, whose first step checked all the members together.
        if not dataset and task_for(trained.first_model().labels).predicts == "maps":
            models_m = resolutions_of(trained, settings)
            # A shard opens only its own images.
            if not part and (None in models_m or settings.image_resolution_m):
                check_scales(files, models_m, settings)
        request = _Request(
            files, image_credits(images), settings, device, part, imagery_digest(images) if part else ""
        )
        if trained.run:
            _predict_with_run(trained.weights, trained.run, request, folder)
        else:
            _predict_with_model(model, request, folder, dataset).write(folder)


@dataclass(frozen=True)
class _Request:
    files: Sequence[ImageFile]
    credits: tuple[str, ...]
    settings: PredictSettings
    device: Device
    part: tuple[int, int] | None
    imagery_digest: str


def _predict_with_run(weights: dict[str, float], run: RunManifest, request: _Request, folder: Path) -> None:
    """Members take turns, so that only one network is in memory. Their maps are then averaged."""
    of_run = {"thresholds": run.thresholds, "submission_size": run.submission_size}
    counted = {model: share for model, share in weights.items() if share}
    if len(counted) == 1:
        manifest = _predict_with_model(next(iter(counted)), request, folder)
        manifest.model_copy(update=of_run).write(folder)
        return
    with ExitStack() as stack:
        members = []
        for number, model in enumerate(counted, 1):
            log.info("Member %d of %d", number, len(counted))
            scratch = stack.enter_context(temporary_folder())
            _predict_with_model(model, request, scratch).model_copy(update=of_run).write(scratch)
            members.append(stack.enter_context(open_maps(scratch)))
        write_ensemble(members, list(counted.values()), run.thresholds, folder, EnsembleSettings())


def _predict_with_model(
    uri: storage.Uri, request: _Request, folder: Path, dataset: storage.Uri | None = None
) -> PredictionsManifest:
    model = ModelManifest.read(uri)
    resolution_m = model.imagery.resolution_m or request.settings.model_resolution_m
    model = model.model_copy(
        update={"imagery": model.imagery.model_copy(update={"resolution_m": resolution_m})}
    )
    task = task_for(model.labels)
    settings = request.settings.model_copy(
        update={"tta": allowed_symmetries(request.settings.tta, model.imagery.upright)}
    )
    credits = tuple(dict.fromkeys(model.credits + request.credits))
    empty = PredictionsManifest(labels=model.labels, thresholds=model.thresholds, credits=credits)
    with storage.local_copy(uri) as local:
        predictor = load_predictor(local, model.architecture, task.predictor, request.device)

        def write(requests: Sequence[MapRequest], into: Path) -> PredictionsManifest:
            return empty.model_copy(
                update=write_predictions(task, requests, predictor, into, settings, credits)
            )

        if dataset:
            with validation_requests(dataset, model) as requests:
                if requests:
                    write(requests, folder / VALIDATION).write(folder / VALIDATION)
        image_m = request.settings.image_resolution_m
        written = write(image_requests(request.files, model.imagery, request.part, image_m), folder)
    origins = (origin_of(uri, request.imagery_digest, request.settings),)
    suffixes = {name: PurePosixPath(file).suffix for name, file in request.files if model.labels.table}
    return written.model_copy(update={"suffixes": suffixes, "part": request.part, "origins": origins})
