"""From imagery to a road graph on a large scene: peak memory, time, and the share outside the network.

    python benchmarks/region.py --model RUN/members/0/model --image scene.tif [--side 20000]

The scene is the image, mirrored over and over on its own grid. It is mapped at a tenth of the area
and at the whole, by `roadseg predict` and then `roadseg export`, each timed from start to exit.
Reading and writing run beside the network and slow it down, so the network's own time is measured
afterwards, alone, on batches of the same shapes. Linux only.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from roadseg.settings.scopes import PREDICT

REPLAYS = 7


def write_scene(image: str, path: Path, side: int) -> None:
    import numpy as np
    import rasterio

    with rasterio.open(image) as source:
        pixels, place = source.read([1, 2, 3]), {"crs": source.crs, "transform": source.transform}
    rows, columns = (np.pad(np.arange(size), (0, side), "symmetric")[:side] for size in pixels.shape[1:])
    layout = {"tiled": True, "blockxsize": 512, "blockysize": 512, "compress": "deflate", "zlevel": 1}
    with rasterio.open(
        path, "w", "GTiff", side, side, 3, dtype=pixels.dtype, bigtiff="if_safer", **place, **layout
    ) as scene:
        for _, window in scene.block_windows():
            down, across = window.toslices()
            scene.write(pixels[:, rows[down]][:, :, columns[across]], window=window)


def seconds(work: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def measured_command(report: str, arguments: list[str]) -> None:
    """In a child process: run one roadseg command, and note what it asked of the network."""
    from roadseg.models import loading
    from roadseg_pipelines.cli import app

    predict_with, calls, examples = loading.predict_with, Counter[Any](), {}

    def counting(logits_of: Callable[[Any], Any], *rest: Any) -> Any:
        def logits(batch: Any) -> Any:
            calls[logits_of, batch.shape] += 1
            examples[logits_of, batch.shape] = batch
            return logits_of(batch)

        return predict_with(logits, *rest)

    loading.predict_with = counting
    app(arguments, standalone_mode=False)
    peak_kb = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    start = time.perf_counter()
    network_s = sum(
        calls[key] * statistics.median(seconds(key[0], batch) for _ in range(REPLAYS))
        for key, batch in examples.items()
    )
    figures = {
        "peak_mb": int(peak_kb) / 1024,
        "network_s": network_s,
        "replay_s": time.perf_counter() - start,
    }
    Path(report).write_text(json.dumps(figures))


def measure(folder: Path, *arguments: Any) -> dict[str, float]:
    report = folder / "figures.json"
    total = seconds(
        subprocess.run,
        [sys.executable, __file__, "--child", report, *arguments],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    figures: dict[str, float] = json.loads(report.read_text())
    return figures | {"seconds": total - figures["replay_s"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", required=True, help="one trained network")
    parser.add_argument("--image", required=True, help="an RGB GeoTIFF in which the model finds roads")
    parser.add_argument("--side", type=int, default=20_000)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    settings = [f"--set={assignment}" for assignment in given.set if PREDICT.reads(assignment.split("=")[0])]
    tracing = [flag for assignment in given.set if (flag := f"--set={assignment}") not in settings]
    results = []
    for side in (round(given.side / 10**0.5), given.side):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            scene, maps, roads = folder / "scene.tif", folder / "maps", folder / "roads.geojson"
            write_scene(given.image, scene, side)
            predict = measure(
                folder, "predict", "--model", given.model, "--images", scene, "--out", maps, *settings
            )
            export = measure(
                folder, "export", "--predictions", maps, "--format=geojson", "--out", roads, *tracing
            )
            edges = [
                feature["properties"]["length_m"] for feature in json.loads(roads.read_bytes())["features"]
            ]
        total_s, peak_mb = predict["seconds"] + export["seconds"], max(predict["peak_mb"], export["peak_mb"])
        results.append((total_s, peak_mb))
        print(f"{side:,} x {side:,} pixels: {len(edges):,} edges, {sum(edges) / 1000:,.0f} km of road")
        for step, figures in (("predict", predict), ("export", export)):
            print(f"  {step:<8} {figures['seconds']:7.1f} s {figures['peak_mb']:6.0f} MB")
        outside = 1 - predict["network_s"] / total_s
        print(
            f"  network  {predict['network_s']:7.1f} s alone; {outside:.1%} of {total_s:.1f} s is outside it"
        )
    (small_s, small_mb), (large_s, large_mb) = results
    print(
        f"Ten times the area: {large_s / small_s:.1f}x the time, {large_mb / small_mb:.2f}x the peak memory"
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        measured_command(sys.argv[2], sys.argv[3:])
    else:
        main()
