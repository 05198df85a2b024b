"""Train on the west of a labelled scene, map its east, and score the graph, all through roadseg's commands.

    python benchmarks/vegas_graph.py --image vegas.tif --labels vegas.geojson --out FOLDER [--set KEY=VALUE]

Also scores the labels themselves, drawn as a mask and traced back, which is the best that a model could do.
FOLDER/east.png shows the true lines in blue and the traced ones in yellow.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
import shapely
from rasterio.windows import Window

from roadseg.artifacts.maps import write_map
from roadseg.data.labels.opening import open_labels
from roadseg.geo.grid import LON_LAT
from roadseg.geo.opening import open_raster
from roadseg.settings.data import DataSettings

TRAINING_SHARE = 0.6


def roadseg(*arguments: Any) -> str:
    command = [sys.executable, "-m", "roadseg_pipelines", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def print_scores(title: str, predictions: Path, labels: str) -> None:
    scores = json.loads(roadseg("evaluate", "--predictions", predictions, "--labels", labels, "--json"))
    print(
        f"{title}:",
        ", ".join(f"{key} {scores[key]:.3f}" for key in ("apls", "completeness", "correctness", "pixel_iou")),
    )


def split(image: str, west: Path, east: Path) -> None:
    with rasterio.open(image) as scene:
        cut = round(scene.width * TRAINING_SHARE)
        for path, left, width in ((west, 0, cut), (east, cut, scene.width - cut)):
            window = Window(left, 0, width, scene.height)
            profile = scene.profile | {"width": width, "transform": scene.window_transform(window)}
            with rasterio.open(path, "w", **profile) as part:
                part.write(scene.read(window=window))


def draw_labels(image: str, labels: str, folder: Path) -> None:
    with (
        open_raster(image) as scene,
        open_labels(labels, DataSettings()) as roads,
        roads.open("drawn", scene.grid) as mask,
        write_map(folder, "drawn", scene.grid) as writer,
    ):
        writer.write(0, 0, *mask.read(0, 0, scene.grid.height, scene.grid.width))


def draw_graphs(image: Path, labels: str, roads: Path) -> None:
    with open_raster(image) as scene, open_labels(labels, DataSettings()) as truth:
        grid, true_lines = scene.grid, truth.lines(scene.grid)
        picture = cv2.cvtColor(scene.read(0, 0, grid.height, grid.width)[..., :3], cv2.COLOR_RGB2BGR)
    traced = shapely.transform(shapely.from_geojson(roads.read_text()), lambda xy: grid.from_crs(xy, LON_LAT))
    for lines, colour in ((true_lines, (255, 120, 0)), (shapely.get_parts(traced), (0, 255, 255))):
        paths = [shapely.get_coordinates(line).astype(np.int32) for line in lines]
        cv2.polylines(picture, paths, False, colour, 2, cv2.LINE_AA)
    cv2.imwrite(image.with_suffix(".png"), picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--image", required=True)
    parser.add_argument("--labels", required=True)
    parser.add_argument("--out", required=True, type=Path)
    parser.add_argument("--preset", default="cpu")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    settings = [f"--set={assignment}" for assignment in given.set]
    west, east, drawn, run, region = (
        given.out / name for name in ("west.tif", "east.tif", "drawn", "run", "region")
    )

    draw_labels(given.image, given.labels, drawn)
    print_scores("The labels, drawn and traced back", drawn, given.labels)
    split(given.image, west, east)
    roadseg(
        "run", "--data", west, "--labels", given.labels, "--preset", given.preset, "--out", run, *settings
    )
    roadseg("region", "--model", run, "--images", east, "--out", region)
    print_scores("The east, from a model of the west", region / "predictions", given.labels)
    draw_graphs(east, given.labels, region / "roads.geojson")


if __name__ == "__main__":
    main()
