"""Train one member of the ensemble."""

import logging
import time

from roadseg import storage
from roadseg.artifacts.copying import copy_artifact
from roadseg.artifacts.destination import check_inputs_survive
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.schema import ROADS
from roadseg.artifacts.shards import ShardsManifest
from roadseg.errors import InputError
from roadseg.settings.training import Device, Member
from roadseg.tasks.table import task_for
from roadseg.training.fitting import Fitting
from roadseg.training.samples import Samples
from roadseg.training.validation import validate

log = logging.getLogger(__name__)


def train(
    shards: storage.Uri,
    out: storage.Uri,
    member: Member,
    *,
    device: Device = "auto",
    checkpoints: storage.Uri | None = None,
) -> None:
    """Write a model artifact. With `checkpoints`, a training that was interrupted goes on from there."""
    started = time.monotonic()
    manifest = ShardsManifest.read(shards)
    if member.model:
        _adopt(member.model, manifest, out)
        return
    if member.fold and manifest.folds == 1:
        raise InputError(f"{shards} is not cut into folds. Give augment the same augment.folds.")

    check_inputs_survive(out, member.weights_file)
    with new_artifact(out, ModelManifest.KIND) as folder, storage.local_copy(shards) as source:
        samples = Samples(
            source, len(manifest.imagery.bands), task_for(manifest.labels), manifest.imagery.upright
        )
        fitting = Fitting(samples, manifest, member)
        if fitting.is_classifier:
            fitted = fitting.classifier(folder)
        else:
            fitted = fitting.network(folder, device, checkpoints, started)
        metric = validate(fitted.predictor, samples, fitting.validation)
        model = ModelManifest(
            architecture=fitting.architecture,
            member=member.model_dump(mode="json"),
            imagery=manifest.imagery,
            labels=manifest.labels,
            credits=manifest.credits,
            data_digest=manifest.data_digest,
            trained_on=tuple(sorted({s.item.digest for seen in fitting.phases.values() for s in seen})),
            thresholds=metric.best_thresholds() if fitting.validation else {},
            history=fitted.history,
            kept_epoch=fitted.kept_epoch,
            steps=fitted.steps,
            planned_steps=fitted.planned_steps,
        )
        model.write(folder)
    if warning := model.time_limit_warning(member.net):
        log.warning("%s", warning)
    if fitted.checkpoints:
        # A pod's `out` is uploaded only after the step. A preemption until then must not cost the training.
        in_pod = storage.is_remote(fitted.checkpoints.folder) and not storage.is_remote(out)
        fitted.checkpoints.clear(keep_last=in_pod)


def _adopt(model: str, shards: ShardsManifest, out: storage.Uri) -> None:
    earlier = ModelManifest.read(model)
    if len(earlier.imagery.bands) != len(shards.imagery.bands):
        raise InputError(
            f"{model} takes {len(earlier.imagery.bands)} bands, and this run's data has "
            f"{len(shards.imagery.bands)}. Set data.bands to match, or leave that member out."
        )
    if earlier.labels.meaning != shards.labels.meaning:
        raise InputError(
            f"{model} predicts {earlier.labels.meaning}, and this run learns {shards.labels.meaning}. "
            "Leave that member out."
        )
    with new_artifact(out, ModelManifest.KIND) as folder:
        copy_artifact(model, folder)
        if earlier.labels.kind != ROADS.kind:  # Masks and CSVs are to be in this run's ids and columns.
            earlier.model_copy(update={"labels": shards.labels}).write(folder)
