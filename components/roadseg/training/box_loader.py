"""Training batches of whole images at one size, each with its box as shares of that size."""

from collections.abc import Sequence

import numpy as np

from roadseg.arrays import Bytes
from roadseg.artifacts.shards import Shard, split_targets
from roadseg.data.labels.box_masks import mask_box
from roadseg.models.predictor import resize
from roadseg.settings.training import Member
from roadseg.training.loader import Batch, Loader
from roadseg.training.samples import Samples

# How far each side of a sample may lie outside its image, as a share of the image's size.
_MARGIN = {"full": 0.3, "light": 0.15}
# How far it may cut into the box, as a share of the box's size. Photos often cut their subject off.
_CUT = 0.1
_REFRAMED_SHARE = 0.8


class BoxLoader(Loader):
    def __init__(self, samples: Samples, shards: Sequence[Shard], member: Member) -> None:
        super().__init__(samples, shards, member, [1] * len(shards))

    def _cut(self, versions: Bytes, random: np.random.Generator) -> Batch:
        jitter, (width, height) = self._member.jitter, self._member.image_size
        image, mask = split_targets(np.asarray(versions[0]), self._samples.bands)
        box = mask_box(mask[..., 0])
        if jitter in _MARGIN and random.random() < _REFRAMED_SHARE:
            image, box = _reframed(image, box, _MARGIN[jitter], random)
        mirror, flip, turn = (random.random(3) < 0.5) & (jitter != "none")
        if mirror:
            image, box = image[:, ::-1], np.array([1 - box[2], box[1], 1 - box[0], box[3]])
        if flip and not self._samples.upright:
            image, box = image[::-1], np.array([box[0], 1 - box[3], box[2], 1 - box[1]])
        if turn and not self._samples.upright:
            image, box = image.swapaxes(0, 1), box[[1, 0, 3, 2]]
        return resize(np.array(image, order="C"), height, width), box.astype(np.float32)


def _reframed(image: Bytes, box: np.ndarray, margin: float, random: np.random.Generator) -> Batch:
    """Another frame around the box. A mirrored border would show the object twice, so it is one colour."""
    size, cut = np.array(image.shape[1::-1]), _CUT * (box[2:] - box[:2])
    low = np.floor(random.uniform(-margin, box[:2] + cut) * size).astype(int)
    high = np.ceil(random.uniform(box[2:] - cut, 1 + margin) * size).astype(int)
    framed = np.empty((*(high - low)[::-1], image.shape[2]), np.uint8)
    framed[:] = image[random.integers(size[1]), random.integers(size[0])]
    (left, top), (right, bottom) = np.maximum(low, 0), np.minimum(high, size)
    framed[top - low[1] : bottom - low[1], left - low[0] : right - low[0]] = image[top:bottom, left:right]
    return framed, ((box.reshape(2, 2) * size - low) / (high - low)).clip(0, 1).ravel()
