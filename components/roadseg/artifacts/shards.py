"""The shards artifact: a dataset split into folds, in a form that trainers crop from without decoding.

manifest.json   ShardsManifest
N.npy           item N: versions x height x width x channels bytes. Version 0 is the item as it is, and
                the others are warped. The image's bands come first, then the task's targets.
"""

from pathlib import Path

import cv2
import numpy as np
from pydantic import BaseModel

from roadseg.arrays import Bytes
from roadseg.artifacts.dataset import Item, Role
from roadseg.artifacts.manifest import Manifest
from roadseg.artifacts.schema import LabelSchema
from roadseg.geo.imagery import Imagery


class Shard(BaseModel):
    number: int
    item: Item
    fold: int | None
    """Members on this fold validate on the item, and never train on it."""


class ShardsManifest(Manifest):
    KIND = "shards"
    VERSION = 2

    shards: tuple[Shard, ...]
    folds: int
    """Little data gets fewer than were asked for. A member's fold is then taken modulo this number."""
    imagery: Imagery
    labels: LabelSchema
    credits: tuple[str, ...]
    data_digest: str
    digest: str
    """Of every shard's bytes, role and fold."""

    def training(self, fold: int, role: Role) -> list[Shard]:
        return [s for s in self.shards if s.item.role == role and s.fold != fold % self.folds]

    def validation(self, fold: int) -> list[Shard]:
        return [s for s in self.shards if s.item.role == "main" and s.fold == fold % self.folds]


def write_versions(folder: Path, number: int, versions: Bytes) -> None:
    np.save(folder / f"{number}.npy", versions)


def open_versions(folder: Path, shard: Shard) -> Bytes:
    """Mapped, not read: only the pixels that are used come from disk."""
    versions: Bytes = np.load(folder / f"{shard.number}.npy", mmap_mode="r")
    return versions


def split_targets(pixels: Bytes, bands: int) -> tuple[Bytes, Bytes]:
    """Split the channels into image and targets. OpenCV does this much faster than NumPy's slicing."""
    height, width, channels = pixels.shape
    image, targets = (np.empty((height, width, count), np.uint8) for count in (bands, channels - bands))
    cv2.mixChannels([pixels], [image, targets], np.arange(channels).repeat(2).tolist())
    return image, targets
