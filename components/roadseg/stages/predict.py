"""The predict stage: probability maps of images, from one model or from a run's whole ensemble."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from roadseg import storage
from roadseg.artifacts.destination import check_apart
from roadseg.artifacts.manifest import kind_of
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.predictions import MAPS, VALIDATION, PredictionsManifest, open_predictions
from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.run import RunManifest
from roadseg.ensembles.combining import write_ensemble
from roadseg.errors import InputError
from roadseg.inference.jobs import image_jobs, validation_jobs
from roadseg.inference.mapping import write_maps
from roadseg.inference.runtime import load_predictor
from roadseg.rasters.listing import ImageFile, find_images, image_credits
from roadseg.rasters.naming import stays_inside
from roadseg.settings.prediction import EnsembleSettings, PredictSettings
from roadseg.settings.training import Device
from roadseg.stores.scratch import temporary_folder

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
    kind = kind_of(model)
    if kind not in (ModelManifest.KIND, RunManifest.KIND):
        raise InputError(
            f"{model} is not a finished run or model. Give the --out of `roadseg run` or `train`."
        )
    if kind == RunManifest.KIND and dataset:
        raise InputError(f"{model} is a run, whose ensemble is already fitted. Leave --dataset out.")
    check_apart(out, images)
    with find_images(images) as files, new_artifact(out, PredictionsManifest.KIND) as folder:
        task = _Task(files, image_credits(images), settings, device, part)
        if kind == RunManifest.KIND:
            _predict_with_run(model, task, folder)
        else:
            _predict_with_model(model, task, folder, dataset).write(folder)


@dataclass(frozen=True)
class _Task:
    files: Sequence[ImageFile]
    credits: tuple[str, ...]
    settings: PredictSettings
    device: Device
    part: tuple[int, int] | None


def _predict_with_run(uri: storage.Uri, task: _Task, folder: Path) -> None:
    """One member after another, so that only one network is in memory; then as the ensemble stage does."""
    run = RunManifest.read(uri)
    if not all(map(stays_inside, run.members)):
        raise InputError(f"{uri} names a member outside itself. Copy the run again.")
    counted = {
        storage.join(uri, m): share for m, share in zip(run.members, run.weights, strict=True) if share
    }
    thresholds = {"patch_threshold": run.patch_threshold, "pixel_threshold": run.pixel_threshold}
    if len(counted) == 1:
        _predict_with_model(next(iter(counted)), task, folder).model_copy(update=thresholds).write(folder)
        return
    with ExitStack() as stack:
        members = []
        for number, model in enumerate(counted, 1):
            log.info("Member %d of %d", number, len(counted))
            scratch = stack.enter_context(temporary_folder())
            _predict_with_model(model, task, scratch).write(scratch)
            members.append(stack.enter_context(open_predictions(scratch, part=True)))
        patch, pixel = thresholds.values()
        write_ensemble(members, list(counted.values()), (patch, pixel), folder, EnsembleSettings())


def _predict_with_model(
    uri: storage.Uri, task: _Task, folder: Path, dataset: storage.Uri | None = None
) -> PredictionsManifest:
    model = ModelManifest.read(uri)
    credits = tuple(dict.fromkeys(model.credits + task.credits))
    empty = PredictionsManifest(
        maps=(), patch_threshold=model.patch_threshold, pixel_threshold=model.pixel_threshold, credits=credits
    )
    with storage.local_copy(uri) as local:
        predictor = load_predictor(local, task.device)
        if dataset:
            with validation_jobs(dataset, model) as jobs:
                if files := write_maps(jobs, predictor, folder / VALIDATION / MAPS, task.settings, credits):
                    empty.model_copy(update={"maps": files}).write(folder / VALIDATION)
        jobs = image_jobs(task.files, model.imagery, task.part)
        files = write_maps(jobs, predictor, folder / MAPS, task.settings, credits)
    return empty.model_copy(update={"maps": files, "part": task.part})
