"""The fetch stage's time and peak memory, at a tenth of the data and at all of it.

    python benchmarks/fetch.py --data FOLDER [--pairs 2000] [--side 20000]

FOLDER holds images/ beside groundtruth/ or masks/. Its pairs are repeated, each time shifted, which makes
overlapping copies. Unrelated pairs are generated. Its first image is repeated into one GeoTIFF with a grid
of road lines.
Each `roadseg fetch` is timed from start to exit. Linux only.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

STREET_SPACING_PX = 200


def write_copies(source: Path, folder: Path, count: int) -> list[str]:
    import cv2
    import numpy as np

    masks = "groundtruth" if (source / "groundtruth").is_dir() else "masks"
    for kind in ("images", masks):
        files = sorted((source / kind).iterdir())
        (folder / kind).mkdir(parents=True)
        for number in range(count):
            repeat, index = divmod(number, len(files))
            pixels = np.roll(cv2.imread(str(files[index]), cv2.IMREAD_UNCHANGED), 11 * repeat, axis=(0, 1))
            cv2.imwrite(str(folder / kind / f"{number}.png"), pixels)
    return ["--data", str(folder)]


def write_unrelated(_source: Path, folder: Path, count: int) -> list[str]:
    """Each pair is three by three of the demo's scenes, 384 px in all."""
    import cv2
    import numpy as np

    from roadseg.data.demo_scenes import draw_scene

    rng = np.random.default_rng(0)
    for number in range(count):
        scenes = [draw_scene(rng) for _ in range(9)]
        for kind, parts in zip(("images", "masks"), zip(*scenes, strict=True), strict=True):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            pixels = np.vstack([np.hstack(parts[start : start + 3]) for start in (0, 3, 6)])
            cv2.imwrite(str(folder / kind / f"{number}.png"), pixels)
    return ["--data", str(folder)]


def write_scene(source: Path, folder: Path, side_px: int) -> list[str]:
    import cv2
    import numpy as np
    import rasterio

    pixels = cv2.imread(str(min((source / "images").iterdir())), cv2.IMREAD_COLOR_RGB)
    place = rasterio.Affine(0.5, 0, 500_000, 0, -0.5, 4_000_000)
    layout = {"tiled": True, "blockxsize": 512, "blockysize": 512, "compress": "deflate", "zlevel": 1}
    rng = np.random.default_rng(0)
    folder.mkdir()
    with rasterio.open(
        folder / "scene.tif", "w", "GTiff", side_px, side_px, 3, "EPSG:32611", place, "uint8", **layout
    ) as scene:
        for _, window in scene.block_windows():
            shifted = np.roll(pixels, rng.integers(0, 400, 2), axis=(0, 1))
            scene.write(cv2.resize(shifted, (window.width, window.height)).transpose(2, 0, 1), window=window)
    streets = [
        [place @ point for point in ends]
        for at in range(STREET_SPACING_PX // 2, side_px, STREET_SPACING_PX)
        for ends in (((at, 0), (at, side_px)), ((0, at), (side_px, at)))
    ]
    crs = {"type": "name", "properties": {"name": "EPSG:32611"}}
    roads = {"type": "MultiLineString", "crs": crs, "coordinates": streets}
    (folder / "roads.geojson").write_text(json.dumps(roads))
    return ["--data", str(folder)]


def timed_fetch(arguments: list[str]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "roadseg_pipelines", "fetch", *arguments]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("The fetch failed.")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--pairs", type=int, default=2000)
    parser.add_argument("--side", type=int, default=20_000)
    options = parser.parse_args()
    cases = [
        (write, count, f"{count:,} {kind} pairs")
        for write, kind in ((write_unrelated, "unrelated"), (write_copies, "overlapping"))
        for count in (options.pairs // 10, options.pairs)
    ]
    cases += [
        (write_scene, side, f"{side:,} px scene") for side in (int(options.side / 10**0.5), options.side)
    ]
    for write, size, title in cases:
        # A child's peak memory starts from its parent's, so the data is made in another process.
        with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as maker:
            arguments = maker.submit(write, options.data, Path(scratch, "data"), size).result()
            wall_s, cpu_s, peak_mb = timed_fetch([*arguments, "--out", f"{scratch}/out"])
        print(f"{title}: {wall_s:.1f} s, {cpu_s:.1f} s of CPU, {peak_mb:.0f} MB at most", flush=True)


if __name__ == "__main__":
    main()
