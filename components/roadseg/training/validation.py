"""Score a member on the images that it validates on."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from roadseg.artifacts.shards import Shard, read_original
from roadseg.inference.runtime import Predictor
from roadseg.metrics import Tally

BATCH = 8


def validate(predictor: Predictor, folder: Path, shards: Sequence[Shard]) -> Tally:
    def size(shard: Shard) -> tuple[int, int]:
        return shard.item.height, shard.item.width

    tally = Tally()
    for _, group in itertools.groupby(sorted(shards, key=size), size):
        alike = list(group)
        for start in range(0, len(alike), BATCH):
            samples = [read_original(folder, shard) for shard in alike[start : start + BATCH]]
            probabilities = predictor(np.stack([sample.image for sample in samples]))
            for sample, values in zip(samples, np.rint(probabilities * 255).astype(np.uint8), strict=True):
                tally.add(values, sample.mask, sample.valid)
    return tally


def best_iou(tally: Tally) -> float:
    """At the best threshold: a fixed one would score a young network 0 and stop it early."""
    return tally.scores(*tally.best_thresholds())["pixel_iou"]
