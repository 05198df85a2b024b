"""Peak memory of each further task's steps, at some images and at ten times as many.

    python benchmarks/task_memory.py --images 40

The images are generated, and the network barely trains. The last row predicts 19 classes at 2048 x 1024.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

SIDE_PX = 256
TINY = ["members=1", "train.net=unet", "train.epochs=1", "train.minutes=0.02", "train.epoch_steps=2"]


def peak_mb(*arguments: object, settings: list[str] | None = None) -> int:
    assignments = [part for key in settings or () for part in ("--set", key)]
    command = [sys.executable, "-m", "roadseg_pipelines", *map(str, arguments), *assignments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(command)}")
    return usage.ru_maxrss // 1024


def write_data(folder: Path, count: int, size: tuple[int, int], classes: int) -> dict[str, list[object]]:
    """Gives each task's arguments for fetch."""
    random, (height, width) = np.random.default_rng(0), size
    runs, boxes = ["Image_Label,EncodedPixels"], ["image_name,x1,x2,y1,y2"]
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True)
    for number in range(count):
        image = cv2.resize(random.integers(0, 256, (16, 16, 3), np.uint8), (width, height))
        cv2.imwrite(str(folder / f"images/{number}.jpg"), image)
        cv2.imwrite(str(folder / f"masks/{number}.png"), (image[..., 0] / 256 * classes).astype(np.uint8))
        runs += [f"{number}.jpg_{label},{random.integers(1, 999)} {height * 50}" for label in "abcd"]
        boxes.append(f"{number}.jpg,{random.integers(50)},200,{random.integers(50)},200")
    tables = {
        "classes": ["name,id", *(f"c{n},{n}" for n in range(classes))],
        "overlapping": runs,
        "boxes": boxes,
    }
    for task, rows in tables.items():
        (folder / f"{task}.csv").write_text("\n".join(rows))
    by_table = {task: ["--data", folder / "images", "--labels", folder / f"{task}.csv"] for task in tables}
    return by_table | {"classes": ["--data", folder, "--classes", folder / "classes.csv"]}


def steps(data: list[object], images: Path, out: Path) -> dict[str, int]:
    dataset, shards, model, own, mean, report = (out / str(number) for number in range(6))
    members = ["--model", model, "--predictions", own, "--ensemble", mean]
    return {
        "fetch": peak_mb("fetch", *data, "--out", dataset),
        "augment": peak_mb("augment", "--dataset", dataset, "--out", shards),
        "train": peak_mb("train", "--preset", "demo", "--shards", shards, "--out", model, settings=TINY),
        "predict": peak_mb(
            "predict", "--model", model, "--images", images, "--dataset", dataset, "--out", own
        ),
        "ensemble": peak_mb("ensemble", own, "--dataset", dataset, "--out", mean),
        "report": peak_mb("report", "--dataset", dataset, "--images", images, *members, "--out", report),
    }


def street_scene(folder: Path) -> dict[str, int]:
    data = write_data(folder / "small", 4, (SIDE_PX, SIDE_PX), 19)["classes"]
    write_data(folder / "large", 4, (1024, 2048), 19)
    settings = [key.replace("unet", "convnext_tiny") for key in TINY] + ["train.weights=none", "members=2"]
    peak_mb("run", "--preset", "demo", *data, "--out", folder / "run", settings=settings)
    predict = [
        "predict",
        "--model",
        folder / "run",
        "--images",
        folder / "large/images",
        "--out",
        folder / "maps",
    ]
    return {"predict": peak_mb(*predict, settings=["predict.tta=mirror"])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=40)
    count = parser.parse_args().images
    with tempfile.TemporaryDirectory() as scratch:
        for images in (count, 10 * count):
            folder = Path(scratch, str(images))
            for task, data in write_data(folder / "data", images, (SIDE_PX, SIDE_PX), 5).items():
                print(task, images, steps(data, folder / "data/images", folder / task), flush=True)
        print("19 classes at 2048 x 1024", street_scene(Path(scratch, "street")))


if __name__ == "__main__":
    main()
