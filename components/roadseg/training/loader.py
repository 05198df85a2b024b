"""Training batches, cropped from the shards on demand. A batch depends only on the seed and its number."""

import functools
import itertools
import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any

import numpy as np

from roadseg.arrays import Bytes
from roadseg.artifacts.shards import Shard, open_versions, split_targets
from roadseg.data import augmentation
from roadseg.hardware import thread_count
from roadseg.models.predictor import SIDE_MULTIPLE_PX, resize, scaled
from roadseg.settings.training import Member
from roadseg.threads import MAX_THREADS, in_order, thread_pool
from roadseg.training.samples import Samples

Batch = tuple[Bytes, np.ndarray]
"""Images, and their targets as the task encodes them."""


class Loader(ABC):
    def __init__(
        self, samples: Samples, shards: Sequence[Shard], member: Member, crops: Sequence[float]
    ) -> None:
        """`crops` is how many samples fit in each shard."""
        self._samples, self._member = samples, member
        self.epoch_steps = max(math.ceil(sum(crops) / member.batch_size), member.epoch_steps)
        # In one pass over the data, an image is sampled once for each crop that fits in it.
        self._draws = [s for s, count in zip(shards, crops, strict=True) for _ in range(round(count))]
        self._per_thread = threading.local()
        # Two passes' orders are cached, as prefetched batches may already belong to the next pass.
        self._order = functools.lru_cache(2)(self._shuffle)

    def batches(self, first: int) -> Generator[Batch]:
        """An endless stream of batches from number `first` on, prefetched on threads."""
        ahead = 2 * min(thread_count(), MAX_THREADS) + 1
        with thread_pool() as pool:
            yield from in_order(pool, self.batch, itertools.count(first), lambda: ahead)

    def images(self) -> Iterator[Bytes]:
        """An endless stream of single training images."""
        return (self._sample(number)[0] for number in itertools.count())

    def batch(self, step: int) -> Batch:
        size = self._member.batch_size
        images, targets = map(
            np.stack, zip(*map(self._sample, range(step * size, (step + 1) * size)), strict=True)
        )
        return images, targets

    @abstractmethod
    def _cut(self, versions: Bytes, random: np.random.Generator) -> Batch:
        """One image and its targets from a shard, before any change of colour."""

    def _sample(self, number: int) -> Batch:
        pass_number, place = divmod(number, len(self._draws))
        random = np.random.default_rng([self._member.seed, 1, number])
        versions = open_versions(self._samples.folder, self._draws[self._order(pass_number)[place]])
        image, targets = self._cut(versions, random)
        colour = self._seeded("colour", lambda: augmentation.colour_jitter(self._member.jitter), random)
        if image.shape[2] >= 3:
            image[..., :3] = colour(image=np.ascontiguousarray(image[..., :3]))["image"]
        return image, targets

    def _shuffle(self, pass_number: int) -> np.ndarray:
        return np.random.default_rng([self._member.seed, 0, pass_number]).permutation(len(self._draws))

    def _seeded(self, name: str, make: Callable[[], Any], random: np.random.Generator) -> Any:
        """A transform holds its random state, so each thread has its own."""
        own = vars(self._per_thread)
        if name not in own:
            own[name] = make()
        own[name].set_random_seed(int(random.integers(2**62)))
        return own[name]


class DataLoader(Loader):
    """Square crops, for the tasks that predict maps."""

    def __init__(self, samples: Samples, shards: Sequence[Shard], member: Member) -> None:
        sizes = [(scaled(s.item.height, member.scale), scaled(s.item.width, member.scale)) for s in shards]
        largest = max(max(size) for size in sizes)
        self.crop_px = min(member.crop_px, largest + -largest % SIDE_MULTIPLE_PX)
        super().__init__(
            samples, shards, member, [max(math.prod(size) / self.crop_px**2, 1) for size in sizes]
        )

    def batch(self, step: int) -> Batch:
        images, targets = super().batch(step)
        unmixed = images.copy(), targets.copy()
        # CutMix: with few images, it keeps a network from learning each one's layout by heart.
        random = np.random.default_rng([self._member.seed, 2, step])
        for index in range(len(images)):
            if random.random() < augmentation.MIXED_SHARE[self._member.jitter]:
                box = augmentation.pasted_box(self.crop_px, random)
                images[index][box], targets[index][box] = (part[index - 1][box] for part in unmixed)
        return images, targets

    def _cut(self, versions: Bytes, random: np.random.Generator) -> Batch:
        jitter, blends = self._member.jitter, self._samples.task.interpolates_targets
        warped = len(versions) > 1 and random.random() < augmentation.WARPED_SHARE[jitter]
        pixels = versions[random.integers(1, len(versions)) if warped else 0]
        image, targets = split_targets(self._crop(pixels, random), self._samples.bands)
        make = functools.partial(augmentation.geometry_jitter, jitter, blends, self._samples.upright)
        moved = self._seeded("geometry", make, random)(
            image=self._fit(image), mask=self._fit(targets, blends)
        )
        return moved["image"], moved["mask"]

    def _crop(self, pixels: Bytes, random: np.random.Generator) -> Bytes:
        side = round(self.crop_px / self._member.scale)
        # Letting crops overhang, then pushing them back, shows the images' edges as often as their middles.
        top, left = (
            min(
                max(int(random.integers(-side // 4, max(size - side, 0) + side // 4 + 1)), 0),
                max(size - side, 0),
            )
            for size in pixels.shape[:2]
        )
        return np.asarray(pixels[top : top + side, left : left + side])

    def _fit(self, crop: Bytes, interpolate: bool = True) -> Bytes:
        rows, columns = (min(scaled(size, self._member.scale), self.crop_px) for size in crop.shape[:2])
        margins = ((0, self.crop_px - rows), (0, self.crop_px - columns), (0, 0))
        return np.pad(resize(crop, rows, columns, interpolate), margins, "symmetric")
