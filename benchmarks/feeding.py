"""How busy the input pipeline keeps the device.

    python -m benchmarks.feeding --shards SHARDS --set device=gpu

SHARDS is from `roadseg augment`. Member 0 takes steps on one batch held in memory, and on fresh batches, in
turns. The first time over the second is the share of a training that does not wait for data. On a
GPU, nvidia-smi's own figure for the fresh batches is given too.
"""

import argparse
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from benchmarks.contender import seconds_each

from roadseg.artifacts.shards import ShardsManifest
from roadseg.models import backend
from roadseg.settings.loading import load_settings
from roadseg.tasks.table import task_for
from roadseg.training.fitting import Fitting
from roadseg.training.loader import DataLoader
from roadseg.training.samples import Samples

ROUNDS = 3
ROUND_S = 4


@contextmanager
def gpu_use(percents: list[int]) -> Iterator[None]:
    command = [
        "nvidia-smi",
        "--id=0",
        "--query-gpu=utilization.gpu",
        "--format=csv,noheader,nounits",
        "-lms",
        "200",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as sampler:
        try:
            yield
        finally:
            sampler.terminate()
        percents += map(int, sampler.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=Path, required=True)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    settings = load_settings(arguments.preset, None, arguments.set)
    member, shards = settings.members[0], ShardsManifest.read(arguments.shards)
    on_gpu = backend.start(settings.device)
    from roadseg.training.learner import Learner

    policy = backend.precision_policy(member.precision, on_gpu)
    samples = Samples(arguments.shards, len(shards.imagery.bands), task_for(shards.labels))
    learner = Learner(member, Fitting(samples, shards, member).architecture, samples.task, policy, on_gpu)
    loader = DataLoader(samples, shards.training(member.fold, "main"), member)
    held = loader.batch(0)
    step = partial(learner.step, learning_rate=1e-5)
    step(held)  # Builds the graph.

    shares, percents = [], []
    with closing(loader.batches(0)) as fresh:
        alone = seconds_each(partial(next, fresh), ROUND_S)
    for _ in range(ROUNDS):
        unfed = seconds_each(partial(step, held), ROUND_S)
        # Started anew, so that no batch is made ahead of the clock.
        with closing(loader.batches(0)) as fresh, gpu_use(percents) if on_gpu else nullcontext():
            shares.append(unfed / seconds_each(map(step, fresh).__next__, ROUND_S))
    print(f"The input pipeline alone: {held[0][..., 0].size / alone / 1e3:,.0f} kpx/s")
    print(f"Not waiting for data: {statistics.median(shares):.0%} ({min(shares):.0%}-{max(shares):.0%})")
    if on_gpu:
        print(f"GPU in use: {statistics.fmean(percents):.0f}%")


if __name__ == "__main__":
    main()
