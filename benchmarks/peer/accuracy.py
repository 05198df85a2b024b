"""Train the peer for a given time on roadseg's batches, and score it on held-out pairs.

    PYTHONPATH=components PEER_PYTHON -m benchmarks.peer.accuracy --shards SHARDS --held-out DATASET \
        --set train.minutes=29 --set train.epoch_steps=1000

SHARDS is from `roadseg augment`, DATASET from `roadseg fetch`. The peer takes member 0's encoder, scale,
crops, augmentation, schedule and choice of epoch, and tunes its threshold on that member's validation
images. It trains all of its encoder, has both cores to itself, and writes no checkpoints. Plan more steps
than fit, so that it uses all of its time.
"""

import argparse
import json
import logging
import time
from pathlib import Path

from benchmarks.peer.network import PeerLearner

from roadseg.artifacts.dataset import DatasetManifest, read_sample
from roadseg.artifacts.maps import as_map
from roadseg.artifacts.shards import ShardsManifest
from roadseg.prediction.symmetries import with_symmetries
from roadseg.roads.metrics import Confusion
from roadseg.settings.loading import load_settings
from roadseg.tasks.table import task_for
from roadseg.training.loader import DataLoader
from roadseg.training.loop import Training
from roadseg.training.samples import Samples
from roadseg.training.validation import validate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=Path, required=True)
    parser.add_argument("--held-out", type=Path, required=True)
    parser.add_argument("--preset", default="cpu")
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("roadseg").setLevel(logging.INFO)

    started = time.monotonic()
    settings = load_settings(arguments.preset, None, arguments.set)
    member, shards = settings.members[0], ShardsManifest.read(arguments.shards)
    validation = shards.validation(member.fold)
    learner = PeerLearner(member, settings.device)
    samples = Samples(arguments.shards, len(shards.imagery.bands), task_for(shards.labels))
    loaders = {"main": DataLoader(samples, shards.training(member.fold, "main"), member)}

    def score() -> float:
        return validate(learner.predict, samples, validation).best_iou()

    Training(learner, member, loaders, score, None, started).run()
    predict = with_symmetries(learner.predict, settings.predict.tta)
    thresholds = validate(predict, samples, validation).best_thresholds()
    confusion = Confusion()
    for item in DatasetManifest.read(arguments.held_out).items:
        sample = read_sample(arguments.held_out, item)
        confusion.add(as_map(predict(sample.image[None])[0]), sample.mask, sample.valid)
    print(json.dumps(confusion.scores(thresholds) | {"minutes": (time.monotonic() - started) / 60}))


if __name__ == "__main__":
    main()
