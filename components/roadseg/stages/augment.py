"""Split a dataset, and warp its training images once for all members."""

import hashlib
import logging
from functools import partial
from pathlib import Path

import numpy as np

from roadseg import storage
from roadseg.artifacts.dataset import DatasetManifest, read_sample
from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.shards import Shard, ShardsManifest, write_versions
from roadseg.data.inheritance import earlier_models, seen_groups
from roadseg.data.splitting import fold_of_groups
from roadseg.settings.training import AugmentSettings
from roadseg.tasks.base import Task
from roadseg.tasks.table import task_for
from roadseg.threads import thread_pool

log = logging.getLogger(__name__)


def augment(
    dataset: storage.Uri, out: storage.Uri, settings: AugmentSettings, start_from: storage.Uri | None = None
) -> None:
    manifest = DatasetManifest.read(dataset)
    task = task_for(manifest.labels)
    folds = fold_of_groups(
        manifest.items, settings, seen_groups(manifest.items, earlier_models(start_from).values())
    )
    shards = [Shard(number=n, item=item, fold=folds.get(item.group)) for n, item in enumerate(manifest.items)]
    fold_count = max(folds.values(), default=0) + 1
    with new_artifact(out, ShardsManifest.KIND) as folder, storage.local_copy(dataset) as source:
        with thread_pool() as pool:
            digests = list(pool.map(partial(_write_shard, source, folder, settings, task), shards))
        ShardsManifest(
            shards=tuple(shards),
            folds=fold_count,
            imagery=manifest.imagery,
            labels=manifest.labels,
            credits=manifest.credits,
            data_digest=manifest.digest,
            digest=hashlib.sha256(" ".join(digests).encode()).hexdigest(),
        ).write(folder)
    held_out = sum(shard.fold is not None and shard.item.role == "main" for shard in shards)
    split = f"{held_out} for validation" if settings.folds == 1 else f"in {fold_count} folds"
    if fold_count < settings.folds:
        split += f", as they are too few for {settings.folds}"
    log.info("Prepared %d images, %s", len(shards), split)


def _write_shard(source: Path, folder: Path, settings: AugmentSettings, task: Task, shard: Shard) -> str:
    sample = read_sample(source, shard.item)
    targets = task.encode(sample)
    versions = [np.dstack([sample.image, targets])]
    if settings.variants and task.predicts == "maps" and (settings.folds > 1 or shard.fold is None):
        from roadseg.data.augmentation import warped_copies  # albumentations takes a second to import.

        seed = settings.seed * 2**32 + shard.number
        versions += warped_copies(
            sample.image, targets, settings.warp, task.interpolates_targets, seed, settings.variants
        )
    pixels = np.stack(versions)
    write_versions(folder, shard.number, pixels)
    return f"{hashlib.sha256(pixels.data).hexdigest()} {shard.item.role} {shard.fold}"
