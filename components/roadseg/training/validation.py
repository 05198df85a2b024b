"""Score a member on the images that it validates on."""

import itertools
from collections.abc import Sequence

import numpy as np

from roadseg.artifacts.shards import Shard
from roadseg.models.predictor import Predictor
from roadseg.tasks.base import Metric
from roadseg.training.samples import Samples

BATCH = 8
# With many classes, a batch's probabilities take far more memory than the network.
_BATCH_VALUES = 2**25


def validate(predictor: Predictor, samples: Samples, shards: Sequence[Shard]) -> Metric:
    def size(shard: Shard) -> tuple[int, int]:
        return shard.item.height, shard.item.width

    metric = samples.task.metric()
    for (height, width), group in itertools.groupby(sorted(shards, key=size), size):
        alike, count = (
            list(group),
            min(max(_BATCH_VALUES // (height * width * samples.task.channels), 1), BATCH),
        )
        for start in range(0, len(alike), count):
            batch = [samples.original(shard) for shard in alike[start : start + count]]
            predicted = predictor(np.stack([sample.image for sample in batch]))
            for sample, probabilities in zip(batch, predicted, strict=True):
                metric.add(samples.task.stored(probabilities), sample.mask, sample.valid)
    return metric
