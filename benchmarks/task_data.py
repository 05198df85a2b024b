"""Split the data sets of the three further tasks into `train` and `held-out` folders.

    python benchmarks/task_data.py --dubai DUBAI --boxes RACCOON VEGETABLES --out FOLDER

Each fourth image in name order, starting with the first, is held out. The overlapping labels are derived:
each of Dubai's classes is widened, so that neighbours overlap along their borders.
"""

import argparse
import shutil
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

WIDENED_BY_PX = 8


def sides(paths: list[Path]) -> dict[str, list[Path]]:
    ordered = sorted(paths)
    return {"held-out": ordered[::4], "train": [path for index, path in enumerate(ordered) if index % 4]}


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def run_lengths(mask: np.ndarray) -> str:
    edges = np.flatnonzero(np.diff(mask.ravel("F"), prepend=0, append=0)) + 1
    edges[1::2] -= edges[::2]
    return " ".join(map(str, edges))


def split_dubai(dubai: Path, out: Path) -> None:
    table = pd.read_csv(dubai / "classes.csv").query("not ignoreInEval")
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * WIDENED_BY_PX + 1,) * 2)
    for side, images in sides(list(dubai.glob("*/images/*.jpg"))).items():
        rows = []
        for image in images:
            mask = image.parents[1] / "masks" / f"{image.stem}.png"
            for file in (image, mask):
                copy(file, out / "dubai" / side / file.relative_to(dubai))
            name = f"{image.parents[1].name.replace(' ', '')}_{image.name}"
            copy(image, out / "overlapping" / side / name)
            pixels = cv2.imread(str(mask), cv2.IMREAD_COLOR_RGB)
            for label, colour in zip(table["name"], table["color"], strict=True):
                own = (pixels == tuple(bytes.fromhex(colour[1:]))).all(axis=2)
                rows.append((f"{name}_{label}", run_lengths(cv2.dilate(own.astype(np.uint8), disc))))
        runs = pd.DataFrame(rows, columns=["Image_Label", "EncodedPixels"])
        runs.to_csv(out / "overlapping" / f"{side}.csv", index=False)


def split_boxes(folder: Path, out: Path) -> None:
    table = pd.read_csv(folder / "boxes.csv")
    ids = table.iloc[:, 0]
    for side, images in sides([Path(name) for name in ids]).items():
        for image in images:
            copy(folder / image, out / folder.name / side / image)
        table[ids.isin(map(str, images))].to_csv(out / folder.name / f"{side}.csv", index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dubai", type=Path, required=True)
    parser.add_argument("--boxes", type=Path, nargs="*", default=[])
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    split_dubai(arguments.dubai, arguments.out)
    for folder in arguments.boxes:
        split_boxes(folder, arguments.out)


if __name__ == "__main__":
    main()
