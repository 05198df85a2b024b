"""Score a member on the images that it validates on."""

import itertools
from collections.abc import Sequence

import numpy as np

from roadseg.artifacts.maps import as_map
from roadseg.artifacts.shards import Shard
from roadseg.models.predictor import Predictor
from roadseg.tasks.base import Metric
from roadseg.training.samples import Samples

BATCH = 8


def validate(predictor: Predictor, samples: Samples, shards: Sequence[Shard]) -> Metric:
    def size(shard: Shard) -> tuple[int, int]:
        return shard.item.height, shard.item.width

    metric = samples.task.metric()
    for _, group in itertools.groupby(sorted(shards, key=size), size):
        alike = list(group)
        for start in range(0, len(alike), BATCH):
            batch = [samples.original(shard) for shard in alike[start : start + BATCH]]
            predicted = predictor(np.stack([sample.image for sample in batch]))
            for sample, probabilities in zip(batch, predicted, strict=True):
                metric.add(as_map(probabilities), sample.mask, sample.valid)
    return metric
