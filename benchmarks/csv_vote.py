"""Time `roadseg ensemble` over ten 135,000-row patch CSVs, from process start to exit.

python benchmarks/csv_vote.py [--repeats 5]
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

FILES = 10
IDS = [f"{n:03d}_{x}_{y}" for n in range(1, 95) for x in range(0, 608, 16) for y in range(0, 608, 16)]


def measure(folder: Path, shuffled: bool, repeats: int) -> list[float]:
    random = np.random.default_rng(0)
    labels = random.integers(0, 2, (FILES, len(IDS)))
    files = [folder / f"{index}.csv" for index in range(FILES)]
    for index, file in enumerate(files):
        rows = [f"{key},{label}\n" for key, label in zip(IDS, labels[index].tolist(), strict=True)]
        if shuffled and index:
            random.shuffle(rows)
        file.write_text("id,prediction\n" + "".join(rows))
    command = [sys.executable, "-m", "roadseg_pipelines", "ensemble", *files, "--out", folder / "vote.csv"]
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds.append(time.perf_counter() - start)
    expected = [f"{key},{int(road)}" for key, road in zip(IDS, labels.mean(0) > 0.5, strict=True)]
    if (folder / "vote.csv").read_text().splitlines()[1:] != expected:
        sys.exit("The vote is wrong")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    for order, shuffled in (("the same row order", False), ("rows shuffled", True)):
        with tempfile.TemporaryDirectory() as folder:
            seconds = measure(Path(folder), shuffled, repeats)
        print(
            f"{FILES} files of {len(IDS):,} rows, {order}: median {statistics.median(seconds):.2f} s "
            f"({min(seconds):.2f} to {max(seconds):.2f})"
        )


if __name__ == "__main__":
    main()
