"""Small generated data for the three further tasks: discs and squares on noise, with exact labels."""

import cv2
import numpy as np
from tests.stubs import save_png

SIDE_PX = 96
CLASS_TABLE = """name,id,category,ignoreInEval
void,0,,true
ground,7,flat,false
disc,21,thing,false
square,26,thing,false
"""


def scene(seed, height=SIDE_PX, width=SIDE_PX):
    """An image, and the masks of its red disc and its blue square, which may overlap."""
    random = np.random.default_rng(seed)
    disc, square = np.zeros((2, height, width), np.uint8)
    centre = random.integers(22, (width - 22, height - 22))
    cv2.circle(disc, centre.tolist(), int(random.integers(12, 21)), 1, -1)
    corner = random.integers(2, (width - 42, height - 42))
    square[
        corner[1] : corner[1] + random.integers(22, 40), corner[0] : corner[0] + random.integers(22, 40)
    ] = 1
    image = random.integers(40, 90, (height, width, 3), dtype=np.uint8)
    return image + np.dstack([disc * 150, 0 * disc, square * 150]), disc > 0, square > 0


def run_lengths(mask):
    edges = np.flatnonzero(np.diff(mask.astype(int).ravel("F"), prepend=0, append=0)) + 1
    edges[1::2] -= edges[::2]
    return " ".join(map(str, edges))


def decode(text, height, width):
    """Kaggle's rule: runs count from 1, down the columns."""
    flat, numbers = np.zeros(height * width, bool), list(map(int, text.split()))
    for start, length in zip(numbers[::2], numbers[1::2], strict=True):
        flat[start - 1 : start - 1 + length] = True
    return flat.reshape(width, height).T


def write_classes(folder, seeds):
    for seed in seeds:
        image, disc, square = scene(seed)
        ids = np.select([disc, square], [21, 26], 7).astype(np.uint8)
        ids[:3] = 0
        save_png(folder / "images" / f"s{seed}.png", image)
        save_png(folder / "masks" / f"s{seed}.png", ids)
    (folder.parent / "classes.csv").write_text(CLASS_TABLE)
    return folder


def write_overlapping(folder, seeds):
    rows = ["Image_Label,EncodedPixels"]
    for seed in seeds:
        image, disc, square = scene(seed, width=128)
        if seed % 4 == 0:
            image[..., 2] -= square * np.uint8(150)
            square[:] = False
        save_png(folder / f"s{seed}.png", image)
        rows += [f"s{seed}.png_red_disc,{run_lengths(disc)}", f"s{seed}.png_square,{run_lengths(square)}"]
    folder.with_suffix(".csv").write_text("\n".join(rows) + "\n")
    return folder


def write_boxes(folder, seeds):
    rows = ["image_name,x1,x2,y1,y2"]
    for seed in seeds:
        image, _, square = scene(seed, width=128)
        save_png(folder / f"s{seed}.png", image)
        left, top, width, height = cv2.boundingRect(square.astype(np.uint8))
        rows.append(f"s{seed}.png,{left},{left + width},{top},{top + height}")
    folder.with_suffix(".csv").write_text("\n".join(rows) + "\n")
    return folder
