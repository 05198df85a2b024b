"""Train one member of the ensemble."""

import hashlib
import logging
import shutil
import time
from pathlib import Path

from roadseg import storage
from roadseg.artifacts.checkpoint import Checkpoints
from roadseg.artifacts.dataset import Role
from roadseg.artifacts.model import CLASSIFIER, LOGS, Epoch, ModelManifest
from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.shards import Shard, ShardsManifest
from roadseg.errors import InputError
from roadseg.fingerprints.code import code_digest
from roadseg.inference.runtime import Predictor
from roadseg.networks import backend
from roadseg.settings.training import CLASSICAL_NETS, Device, Member
from roadseg.training.validation import best_iou, validate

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
    if member.fold >= manifest.folds:
        raise InputError(f"{shards} has no fold {member.fold}. Augment again with more augment.folds.")
    roles: tuple[Role, ...] = ("additional", "main") if member.additional_epochs else ("main",)
    phases = {role: found for role in roles if (found := manifest.training(member.fold, role))}
    validation = manifest.validation(member.fold)
    store = Checkpoints(checkpoints, _checkpoint_key(manifest, member)) if checkpoints else None

    with new_artifact(out, ModelManifest.KIND) as folder, storage.local_copy(shards) as source:
        history: list[Epoch] = []
        kept_epoch = None
        if member.net in CLASSICAL_NETS:
            phases = {"main": phases["main"]}
            predictor = _fit_baseline(source, phases["main"], member, folder)
        else:
            on_gpu = backend.start(device)
            bands = len(manifest.imagery.bands)
            predictor, history, kept_epoch = _fit_network(
                source, phases, validation, member, bands, on_gpu, store, started, folder
            )
        thresholds = validate(predictor, source, validation).best_thresholds() if validation else (None, None)
        ModelManifest(
            member=member,
            imagery=manifest.imagery,
            credits=manifest.credits,
            data_digest=manifest.data_digest,
            trained_on=tuple(sorted({shard.item.digest for seen in phases.values() for shard in seen})),
            patch_threshold=thresholds[0],
            pixel_threshold=thresholds[1],
            history=tuple(history),
            kept_epoch=kept_epoch,
        ).write(folder)
    if store:
        store.clear()


def _fit_baseline(source: Path, shards: list[Shard], member: Member, folder: Path) -> Predictor:
    from roadseg.training.baselines import fit_baseline

    classifier = fit_baseline(source, shards, member)
    classifier.save(folder / CLASSIFIER)
    return classifier.predict


def _fit_network(
    source: Path,
    phases: dict[Role, list[Shard]],
    validation: list[Shard],
    member: Member,
    bands: int,
    on_gpu: bool,
    store: Checkpoints | None,
    started: float,
    folder: Path,
) -> tuple[Predictor, list[Epoch], int]:
    from roadseg.networks.saving import save_network
    from roadseg.training.events import write_events
    from roadseg.training.feed import Feed
    from roadseg.training.learner import Learner
    from roadseg.training.loop import Training

    policy = backend.precision_policy(member.precision, on_gpu)
    log.info("Training %s on the %s in %s", member.net, "GPU" if on_gpu else "CPU", policy)
    learner = Learner(member, bands, policy, on_gpu)
    feeds = {role: Feed(source, shards, member) for role, shards in phases.items()}
    score = (lambda: best_iou(validate(learner.predict, source, validation))) if validation else None
    history, kept_epoch = Training(learner, member, feeds, score, store, started).run()
    save_network(learner.network, member, folder)
    write_events(history, folder / LOGS)
    return learner.predict, history, kept_epoch


def _adopt(model: str, shards: ShardsManifest, out: storage.Uri) -> None:
    earlier = ModelManifest.read(model)
    if len(earlier.imagery.bands) != len(shards.imagery.bands):
        raise InputError(
            f"{model} takes {len(earlier.imagery.bands)} bands, and this run's data has "
            f"{len(shards.imagery.bands)}. Set data.bands to match, or leave that member out."
        )
    with new_artifact(out, ModelManifest.KIND) as folder, storage.local_copy(model) as source:
        for name in storage.list_files(source):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, folder / name)


def _checkpoint_key(shards: ShardsManifest, member: Member) -> str:
    """Of all that decides the weights: the data, the settings with their seed, and the code."""
    start = [] if member.weights in ("imagenet", "none") else storage.file_digests(member.weights).values()
    parts = [shards.digest, member.model_dump_json(), *start, code_digest(__name__)]
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:24]
