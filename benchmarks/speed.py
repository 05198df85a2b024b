"""Training and prediction speed, side by side: roadseg, the 2020 network on stock TensorFlow, and smp.

    python -m benchmarks.speed [--peer PEER_PYTHON] [--device gpu --batch-size 32]

The contenders take turns, round after round, so that a slow minute hits all alike. The first round, which
builds graphs, is dropped. Ratios are given as median (lowest-highest). Weights are random, and all work at
full resolution, with no test-time augmentation.
"""

import argparse
import os
import statistics
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).parents[1]
SIDE_PX = 384


def measure(net: str, pythons: dict[str, str], arguments: argparse.Namespace) -> None:
    with ExitStack() as stack:
        options = [net, arguments.device, str(arguments.batch_size), str(SIDE_PX)]
        processes = {
            name: stack.enter_context(
                subprocess.Popen(
                    [python, "-m", "benchmarks.contender", name, *options],
                    env=os.environ
                    | {"PYTHONPATH": f"{ROOT}:{ROOT / 'components'}", "TF_CPP_MIN_LOG_LEVEL": "3"},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for name, python in pythons.items()
        }

        def ask(process: subprocess.Popen, task: str) -> float:
            print(task, file=process.stdin, flush=True)
            return float(process.stdout.readline())

        for task in ("train", "predict"):
            rounds = [{n: ask(p, task) for n, p in processes.items()} for _ in range(arguments.rounds + 1)][
                1:
            ]
            for name in processes:
                seconds = statistics.median(times[name] for times in rounds)
                ratios = [times[name] / times["roadseg"] for times in rounds]
                rate = f"{arguments.batch_size * SIDE_PX**2 / seconds / 1e3:,.0f} kpx/s"
                figure = rate if task == "train" else f"{seconds * 1e3:,.0f} ms an image"
                lead = f"{statistics.median(ratios):.1f}x ({min(ratios):.1f}-{max(ratios):.1f})"
                print(
                    f"| {net} | {task} | {name} | {figure} | {'' if name == 'roadseg' else lead} |",
                    flush=True,
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="A Python with benchmarks/peer/requirements.txt installed.")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--batch-size", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--nets", nargs="+", default=["u_xception", "convnext_tiny", "resnet18"])
    arguments = parser.parse_args()
    print("| Encoder | Task | Contender | Speed | roadseg's lead |\n|---|---|---|---|---|")
    for net in arguments.nets:
        pythons = {
            "roadseg": sys.executable,
            "paper": net == "u_xception" and sys.executable,
            "smp": arguments.peer,
        }
        measure(net, {name: python for name, python in pythons.items() if python}, arguments)


if __name__ == "__main__":
    main()
