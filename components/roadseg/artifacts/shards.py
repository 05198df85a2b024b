"""The shards artifact: a dataset split into folds, in a form that trainers crop from without decoding.

manifest.json   ShardsManifest
N.npy           item N: versions x height x width x (bands + 2) bytes. Version 0 is the item as it is,
                the others are warped. The last two channels are road coverage and validity, 0..255.
"""

from pathlib import Path

import numpy as np
from pydantic import BaseModel

from roadseg.arrays import Bytes
from roadseg.artifacts.dataset import Item, Role, Sample
from roadseg.artifacts.imagery import Imagery
from roadseg.artifacts.manifest import Manifest


class Shard(BaseModel):
    number: int
    item: Item
    fold: int | None
    """Members on this fold validate on the item, and never train on it."""


class ShardsManifest(Manifest):
    KIND = "shards"
    VERSION = 1

    shards: tuple[Shard, ...]
    folds: int
    """Little data gets fewer than were asked for. The members' folds then count round."""
    imagery: Imagery
    credits: tuple[str, ...]
    data_digest: str
    digest: str
    """Of every shard's bytes, role and fold."""

    def training(self, fold: int, role: Role) -> list[Shard]:
        return [s for s in self.shards if s.item.role == role and s.fold != fold % self.folds]

    def validation(self, fold: int) -> list[Shard]:
        return [s for s in self.shards if s.item.role == "main" and s.fold == fold % self.folds]


def stack(sample: Sample) -> Bytes:
    valid = np.full_like(sample.mask, 255) if sample.valid is None else sample.valid * np.uint8(255)
    return np.dstack([sample.image, sample.mask, valid])


def write_versions(folder: Path, number: int, versions: Bytes) -> None:
    np.save(folder / f"{number}.npy", versions)


def open_versions(folder: Path, shard: Shard) -> Bytes:
    """Mapped, not read: only the pixels that are used come from disk."""
    versions: Bytes = np.load(folder / f"{shard.number}.npy", mmap_mode="r")
    return versions


def read_original(folder: Path, shard: Shard) -> Sample:
    pixels = open_versions(folder, shard)[0]
    return Sample(np.array(pixels[..., :-2]), np.array(pixels[..., -2]), pixels[..., -1] > 127)
