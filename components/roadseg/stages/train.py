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
from roadseg.data.inheritance import ground_of
from roadseg.errors import InputError
from roadseg.settings.training import Device, Member
from roadseg.tasks.table import task_for
from roadseg.training.fine_tuning import start_for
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
    start_from: storage.Uri | None = None,
    index: int = 0,
) -> None:
    """Write a model artifact. With `checkpoints`, a training that was interrupted goes on from there.

    `start_from` is a run to fine-tune, and `index` this member's number, which chooses one of its models.
    """
    started = time.monotonic()
    manifest = ShardsManifest.read(shards)
    if member.model:
        _adopt(member.model, manifest, out)
        return
    if member.fold and manifest.folds == 1:
        raise InputError(f"{shards} is not cut into folds. Give augment the same augment.folds.")

    start, member = start_for(start_from, index, member, manifest) if start_from else (None, member)
    check_inputs_survive(out, member.weights_file, start.uri if start else None)
    with new_artifact(out, ModelManifest.KIND) as folder, storage.local_copy(shards) as source:
        samples = Samples(
            source, len(manifest.imagery.bands), task_for(manifest.labels), manifest.imagery.upright
        )
        fitting = Fitting(samples, manifest, member, start)
        if fitting.is_classifier:
            fitted = fitting.classifier(folder)
        else:
            fitted = fitting.network(folder, device, checkpoints, started)
        metric = validate(fitted.predictor, samples, fitting.validation)
        items = [shard.item for seen in fitting.phases.values() for shard in seen]
        model = ModelManifest(
            architecture=fitting.architecture,
            member=member.model_dump(mode="json"),
            imagery=manifest.imagery,
            labels=manifest.labels,
            credits=tuple(dict.fromkeys(manifest.credits + (start.model.credits if start else ()))),
            data_digest=manifest.data_digest,
            trained_on=tuple(sorted({item.digest for item in items})),
            inherited=tuple(sorted({*start.model.trained_on, *start.model.inherited})) if start else (),
            ground=ground_of(items, start.model.ground if start else ""),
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
