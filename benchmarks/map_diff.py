"""Hide a fifth of the labelled roads, move the rest by 2 m, and measure how well `roadseg diff` finds them.

    python benchmarks/map_diff.py prepare --pairs vegas --out FOLDER
    roadseg run --preset cpu --data FOLDER/training --out RUN
    roadseg predict --model RUN --images FOLDER/scenes --out MAPS
    python benchmarks/map_diff.py score --folder FOLDER --predictions MAPS [--set KEY=VALUE]

`--pairs` holds images/ and masks/ of centrelines, with no georeference. Each pair is given a place of its
own. Every fourth, from the first, is held out of training/, and is scored only with `--held-out`.
FOLDER/complete holds the untouched masks: as predictions, they give the best that a model could do.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pyproj
import rasterio
import shapely
from affine import Affine
from rasterio.features import rasterize

from roadseg.artifacts.maps import open_map
from roadseg.geo.grid import LON_LAT, transformer
from roadseg.roads.graph.geojson import write_geojson
from roadseg.roads.graph.tracing import trace
from roadseg.settings.graph import GraphSettings

UTM = pyproj.CRS("EPSG:32611").to_wkt()
SPACING_M = 1000
HIDDEN_SHARE = 0.2
MOVE_M = 2
LINE_PX = 11
SAME_ROAD_M = 4


def save_tiff(path: Path, pixels: np.ndarray, place: Affine) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    bands = np.atleast_3d(pixels).transpose(2, 0, 1)
    options = {"crs": UTM, "transform": place, "dtype": "uint8", "compress": "deflate"}
    with rasterio.open(path, "w", "GTiff", *bands.shape[::-1], **options) as file:
        file.write(bands)
    return path


def reprojected(lines: np.ndarray, source: str, target: str) -> np.ndarray:
    return shapely.transform(lines, transformer(source, target).transform, interleaved=False)


def read_lines(path: Path, images: list[str]) -> np.ndarray:
    """The lines of those images, in UTM."""
    features = [
        own for own in json.loads(path.read_bytes())["features"] if own["properties"]["image"] in images
    ]
    lines = np.array([shapely.geometry.shape(feature["geometry"]) for feature in features], object)
    return reprojected(lines, LON_LAT, UTM)


def prepare(pairs: Path, out: Path, pixel_m: float, seed: int) -> None:
    random = np.random.default_rng(seed)
    batches: dict[str, list[tuple[np.ndarray, list[dict[str, str]]]]] = {"hidden": [], "map": []}
    for index, path in enumerate(sorted((pairs / "images").iterdir())):
        name, place = f"{path.stem}.tif", Affine(pixel_m, 0, 490_000 + SPACING_M * index, 0, -pixel_m, 4e6)
        image = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
        mask = cv2.imread(pairs / "masks" / f"{path.stem}.png", cv2.IMREAD_GRAYSCALE)
        save_tiff(out / "scenes" / name, image, place)
        with open_map(save_tiff(out / "complete" / name, mask, place)) as complete:
            pixels = random.permutation(trace(complete, 0.5, GraphSettings()).lines)
            lines = shapely.transform(pixels, lambda xy, grid=complete.grid: grid.to_crs(xy, UTM))
        # Whole roads from one junction to the next are hidden, as near to the share as their lengths allow.
        lengths = shapely.length(lines)
        is_hidden = np.cumsum(lengths) - lengths / 2 < HIDDEN_SHARE * lengths.sum()
        angle = random.uniform(0, 2 * np.pi)
        move = MOVE_M * np.array([np.cos(angle), np.sin(angle)])
        moved = shapely.transform(lines[~is_hidden], lambda xy, move=move: xy + move)
        for kind, own in (("hidden", lines[is_hidden]), ("map", moved)):
            batches[kind].append((reprojected(own, UTM, LON_LAT), [{"image": path.stem}] * len(own)))
        if index % 4:
            drawn = np.zeros_like(mask)
            if len(moved):
                surfaces = shapely.buffer(moved, LINE_PX * pixel_m / 2)
                rasterize(surfaces, out=drawn, transform=place, default_value=255)
            save_tiff(out / "training/images" / name, image, place)
            save_tiff(out / "training/masks" / name, drawn, place)
    for kind, own_batches in batches.items():
        write_geojson(out / f"{kind}.geojson", {}, own_batches)


def share_near(lines: np.ndarray, others: np.ndarray) -> float:
    near = shapely.union_all(shapely.buffer(others, SAME_ROAD_M))
    return shapely.length(shapely.intersection(lines, near)).sum() / max(shapely.length(lines).sum(), 1e-9)


def score(folder: Path, predictions: str, assignments: list[str], held_out: bool) -> None:
    def roadseg(*arguments: str | Path) -> None:
        command = [sys.executable, "-m", "roadseg_pipelines", *arguments, "--predictions", predictions]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    settings = [f"--set={assignment}" for assignment in assignments]
    road_map, scenes, traced = folder / "map.geojson", folder / "scenes", folder / "traced.geojson"
    roadseg("diff", "--roads", road_map, "--images", scenes, "--out", folder / "diff", *settings)
    tracing = [setting for setting in settings if not setting.startswith("--set=diff.")]
    roadseg("export", "--format", "geojson", "--out", traced, *tracing)

    compared = json.loads((folder / "diff/manifest.json").read_bytes())["shifts_m"]
    groups: dict[str, list[str]] = {"Trained on": [], "Held out": []}
    for name in compared:
        groups["Trained on" if (folder / f"training/images/{name}.tif").exists() else "Held out"].append(name)
    print("| Images | Method | Hidden length found | Reported length that is real |\n|---|---|---|---|")
    for group, names in list(groups.items())[: 1 + held_out]:
        hidden, mapped, seen = (
            read_lines(path, names) for path in (folder / "hidden.geojson", road_map, traced)
        )
        reported = {"`roadseg diff`": read_lines(folder / "diff/missing.geojson", names)}
        for buffer_m in (4, 6):
            covered = shapely.union_all(shapely.buffer(mapped, buffer_m))
            reported[f"Buffer of {buffer_m} m"] = shapely.difference(seen, covered)
        for method, lines in reported.items():
            found, real = share_near(hidden, lines), share_near(lines, hidden)
            print(f"| {group} ({len(names)}) | {method} | {found:.1%} | {real:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    steps = parser.add_subparsers(dest="step", required=True)
    first, second = steps.add_parser("prepare"), steps.add_parser("score")
    first.add_argument("--pairs", required=True, type=Path)
    first.add_argument("--out", required=True, type=Path)
    first.add_argument("--pixel-m", default=0.3, type=float)
    first.add_argument("--seed", default=0, type=int)
    second.add_argument("--folder", required=True, type=Path)
    second.add_argument("--predictions", required=True)
    second.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    second.add_argument("--held-out", action="store_true")
    given = parser.parse_args()
    if given.step == "prepare":
        prepare(given.pairs, given.out, given.pixel_m, given.seed)
    else:
        score(given.folder, given.predictions, given.set, given.held_out)


if __name__ == "__main__":
    main()
