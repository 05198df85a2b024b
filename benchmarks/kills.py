"""Kill `roadseg run` at random moments, and check that repeating it gives the undisturbed result.

Usage: python benchmarks/kills.py [KILLS] [KEY=VALUE]...
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from roadseg import storage
from roadseg.sources.scenes import write_scenes

QUICK = ["members=2", "train.net=logistic", "augment.variants=1"]


def command(folder: Path, out: str, assignments: list[str]) -> list[str]:
    paths = [f"--data={folder}/training", f"--test={folder}/test", f"--out={folder}/{out}"]
    return [sys.executable, "-m", "roadseg_pipelines", "run", *paths, *(f"--set={a}" for a in assignments)]


def results(run: Path) -> tuple[bytes, dict[str, str]]:
    return (run / "submission.csv").read_bytes(), storage.file_digests(run / "predictions/maps")


def processes_left(folder: Path) -> bool:
    time.sleep(1)
    return str(folder) in subprocess.check_output(["ps", "-Aww", "-o", "args"], text=True)


def main(wanted: int, assignments: list[str]) -> None:
    rng = random.Random(0)
    kills = runs = wrong = leaks = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_scenes(folder, pairs=12, test_images=3, seed=0)
        began = time.monotonic()
        subprocess.run(command(folder, "undisturbed", assignments), check=True, capture_output=True)
        whole_s = time.monotonic() - began
        while kills < wanted:
            runs += 1
            while True:
                limit_s = rng.uniform(0, 0.7 * whole_s) if kills < wanted else None
                try:  # On a timeout, `run` sends SIGKILL.
                    subprocess.run(
                        command(folder, f"run{runs}", assignments),
                        timeout=limit_s,
                        check=True,
                        capture_output=True,
                    )
                    break
                except subprocess.TimeoutExpired:
                    kills += 1
                    leaks += processes_left(folder)
            wrong += results(folder / f"run{runs}") != results(folder / "undisturbed")
    print(f"{kills} kills in {runs} runs: {wrong} results differ, {leaks} kills left a process")
    sys.exit(1 if wrong or leaks else 0)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50, [*QUICK, *sys.argv[2:]])
