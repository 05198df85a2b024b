"""One contender of speed.py, in a process of its own. Each line read (`train` or `predict`) is answered
with the seconds that one training step or one 608x608 image took."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np

from roadseg.artifacts.model import Architecture
from roadseg.artifacts.schema import ROADS
from roadseg.models.predictor import predict_with, sigmoid_maps
from roadseg.settings.training import Member

Work = Callable[[], object]
IMAGES = np.random.default_rng(0).integers(0, 256, (4, 608, 608, 3), np.uint8)


def roadseg(member: Member, batch: tuple, device: str) -> tuple[Work, Work]:
    from roadseg.models import backend

    on_gpu = backend.start(device)
    from roadseg.models.loading import load_predictor
    from roadseg.models.saving import save_network
    from roadseg.tasks.roads import RoadTask
    from roadseg.training.learner import Learner

    architecture = Architecture(net=member.net)
    learner = Learner(
        member, architecture, RoadTask(ROADS), backend.precision_policy(member.precision, on_gpu), on_gpu
    )
    with tempfile.TemporaryDirectory() as folder:
        save_network(learner.network, architecture, sigmoid_maps, Path(folder), cycle(batch[0]))
        predictor = load_predictor(Path(folder), architecture, sigmoid_maps, device)
        predictor(IMAGES)
    return partial(learner.step, batch, 1e-5), partial(predictor, IMAGES)


def paper(member: Member, batch: tuple, device: str) -> tuple[Work, Work]:
    """The 2020 network on stock TensorFlow: Keras's own layers, float32, no switches set."""
    if device == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    import keras

    from roadseg.models.build import build_network
    from roadseg.tasks.losses import RoadLoss

    member = member.model_copy(update={"loss": "dice"})
    network = build_network(Architecture(net=member.net, decoder="paper"))
    network.compile(keras.optimizers.Adam(1e-5), RoadLoss(member))

    def four_windows() -> None:
        for image in IMAGES:
            windows = np.stack([image[y : y + 400, x : x + 400] for y in (0, 208) for x in (0, 208)])
            predict_with(network.predict_on_batch, sigmoid_maps, 1, windows)

    return partial(network.train_on_batch, *batch), four_windows


def smp(member: Member, batch: tuple, device: str) -> tuple[Work, Work]:
    from benchmarks.peer.network import PeerLearner

    learner = PeerLearner(member, device)
    return partial(learner.step, batch, 1e-5), partial(learner.predict, IMAGES)


def seconds_each(work: Work, at_least_s: float) -> float:
    started, calls = time.perf_counter(), 0
    while (seconds := time.perf_counter() - started) < at_least_s:
        work()
        calls += 1
    return seconds / calls


def main() -> None:
    name, net, device, batch_size, side = sys.argv[1:]
    pixels = np.random.default_rng(0).integers(0, 256, (int(batch_size), int(side), int(side), 5), np.uint8)
    batch = (pixels[..., :3].copy(), pixels[..., 3:].copy())
    contender = {"roadseg": roadseg, "paper": paper, "smp": smp}[name]
    step, predict = contender(Member(net=net, weights="none"), batch, device)
    for line in sys.stdin:
        work, items = {"train": (step, 1), "predict": (predict, len(IMAGES))}[line.strip()]
        print(seconds_each(work, 2) / items, flush=True)


if __name__ == "__main__":
    main()
