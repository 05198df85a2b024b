"""Time and peak memory of `roadseg report` and `roadseg assemble`, at 1x and 10x the images or area.

    python benchmarks/report.py --data PAIRS [--side 20000]

PAIRS is labelled RGB data. No network runs: four members' maps are the masks, blurred by different
amounts. Test images are the pairs repeated to 608 px, and the scene is one pair repeated to --side.
Each command is timed from start to exit. Linux only.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from pathlib import Path

MEMBERS = 4


def write_inputs(data: str, folder: Path, test_count: int, side: int) -> None:
    import cv2
    import numpy as np
    import rasterio

    from roadseg.artifacts.dataset import DatasetManifest, read_sample
    from roadseg.artifacts.maps import blocks, write_map
    from roadseg.artifacts.model import Architecture, Epoch, ModelManifest
    from roadseg.artifacts.predictions import MAPS, VALIDATION, PredictionsManifest
    from roadseg.geo.grid import Grid, Window
    from roadseg.settings.run import Settings
    from roadseg.stages.ensemble import ensemble
    from roadseg.stages.fetch import fetch

    settings = Settings()
    fetch(folder / "dataset", data=data, settings=settings.data, area=settings.area)
    dataset = DatasetManifest.read(folder / "dataset")
    samples = {item.name: read_sample(folder / "dataset", item) for item in dataset.items}
    tests = {f"test_{n}": list(samples.values())[n % len(samples)] for n in range(test_count)}
    grid = Grid(side, side, "EPSG:32611", rasterio.Affine(0.3, 0, 660_000, 0, -0.3, 4_000_000))
    grid = grid if test_count == 1 else Grid(side, side)

    def repeated(pixels: np.ndarray, window: Window) -> np.ndarray:
        top, left, height, width = window
        rows = pixels.take(range(top, top + height), 0, mode="wrap")
        return rows.take(range(left, left + width), 1, mode="wrap")

    (folder / "images").mkdir()
    for name, sample in tests.items():
        if grid.crs is None:
            cv2.imwrite(
                str(folder / f"images/{name}.png"), repeated(sample.image, (0, 0, side, side))[..., ::-1]
            )
            continue
        layout = {
            "crs": grid.crs,
            "transform": grid.transform,
            "tiled": True,
            "compress": "deflate",
            "zlevel": 1,
        }
        with rasterio.open(
            folder / f"images/{name}.tif", "w", "GTiff", side, side, 3, dtype="uint8", **layout
        ) as tif:
            for top, left, height, width in blocks(grid):
                bands = repeated(sample.image, (top, left, height, width)).transpose(2, 0, 1)
                tif.write(bands, window=((top, top + height), (left, left + width)))

    def write_predictions(out: Path, masks: dict[str, tuple[np.ndarray, Grid]], blur_px: int) -> None:
        files = []
        for name, (mask, own) in masks.items():
            with write_map(out / MAPS, name, own) as writer:
                for window in blocks(own):
                    writer.write(*window[:2], repeated(cv2.blur(mask, (blur_px, blur_px)), window))
            files.append(writer.file)
        PredictionsManifest(maps=tuple(files), labels=dataset.labels).write(out)

    validation = {
        name: (s.mask, Grid(*s.mask.shape)) for name, s in list(samples.items())[: test_count // 2 + 1]
    }
    for index in range(MEMBERS):
        own, model = folder / f"predictions{index}", folder / f"model{index}"
        write_predictions(own / VALIDATION, validation, 9 + 6 * index)
        write_predictions(own, {name: (sample.mask, grid) for name, sample in tests.items()}, 9 + 6 * index)
        model.mkdir()
        history = [
            Epoch(
                phase="main",
                loss=(1 + index) / n,
                learning_rate=0,
                validation_iou=n / (n + 2 + index),
                seconds=0,
            )
            for n in range(1, 61)
        ]
        ModelManifest(
            architecture=Architecture(net=settings.members[0].net),
            member=settings.members[0].model_dump(mode="json"),
            labels=dataset.labels,
            imagery=dataset.imagery,
            credits=(),
            data_digest=dataset.digest,
            trained_on=(),
            thresholds={},
            history=tuple(history),
            kept_epoch=len(history) - 1,
        ).write(model)
    members = [folder / f"predictions{index}" for index in range(MEMBERS)]
    equal = settings.ensemble.model_copy(update={"weighting": "equal"})
    ensemble(members, folder / "ensemble", equal, dataset=folder / "dataset")


def measure(command: str, folder: Path, *inputs: str) -> None:
    options = [f"--{name}={folder / name}" for name in (*inputs, "ensemble")]
    options += [f"--{name}={folder / name}{n}" for n in range(MEMBERS) for name in ("model", "predictions")]
    arguments = [sys.executable, "-m", "roadseg_pipelines", command, *options, f"--out={folder / command}"]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, arguments, os.environ), 0)
    if status:
        sys.exit(f"roadseg {command} failed")
    seconds, cpu_s = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"  {command:<9} {seconds:6.1f} s, {cpu_s:6.1f} s of CPU, {usage.ru_maxrss / 1024:4.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", required=True)
    parser.add_argument("--side", type=int, default=20_000)
    given = parser.parse_args()
    for count, side in ((12, 608), (120, 608), (1, round(given.side / 10**0.5)), (1, given.side)):
        with tempfile.TemporaryDirectory() as name:
            # In another process, as a child's peak memory starts from its parent's.
            with multiprocessing.Pool(1) as pool:
                pool.apply(write_inputs, (given.data, Path(name), count, side))
            print(f"{count} x {side:,} px", flush=True)
            measure("report", Path(name), "dataset", "images")
            measure("assemble", Path(name), "report")


if __name__ == "__main__":
    main()
