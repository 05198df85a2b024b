"""Write exclusive classes as masks in the table's own ids or colours."""

from pathlib import Path

import cv2
import numpy as np

from roadseg.artifacts.maps import blocks, read_whole, write_map
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.schema import LabelSchema
from roadseg.classes.decided import Recoded
from roadseg.data.labels.painting import class_colours
from roadseg.errors import InputError
from roadseg.geo.picture import MAX_PICTURE_PIXELS


def class_ids(labels: LabelSchema) -> list[int] | None:
    """Each class's first id, if all have one that a mask can hold."""
    ids = [next((v for v in label.values if isinstance(v, int) and v >= 0), None) for label in labels.classes]
    return None if None in ids else [number or 0 for number in ids]


def write_png(predictions: Predictions, name: str, folder: Path, stem: str) -> Path:
    """Nodata gets the table's first ignored value or, without one, a value that no class has."""
    labels = predictions.labels
    with predictions.open(name) as reader:
        if reader.grid.height * reader.grid.width > MAX_PICTURE_PIXELS:
            raise InputError(f"{name} is too large for a PNG. Give --format geotiff.")
        numbers, valid = read_whole(Recoded(reader, np.arange(len(labels.classes), dtype=np.uint8)))
    taken = {value for label in labels.classes for value in label.values}
    values: np.ndarray
    if ids := class_ids(labels):
        spare = (v for v in (*labels.ignored_values, *range(255, -1, -1)) if isinstance(v, int) and v >= 0)
        nodata = next(v for v in spare if v not in taken)
        values = np.array([*ids, nodata], np.uint8 if max(*ids, nodata) < 256 else np.uint16)
    else:
        greys = (f"#{level * 0x010101:06x}" for level in range(256))
        colour = next(v for v in (*labels.ignored_values, *greys) if isinstance(v, str) and v not in taken)
        values = np.vstack([class_colours(labels), np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)])[
            :, ::-1
        ]
    path = folder / f"{stem}.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = values[numbers if valid is None else np.where(valid, numbers, np.uint8(len(values) - 1))]
    path.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
    return path


def write_geotiff(predictions: Predictions, name: str, folder: Path, stem: str) -> Path:
    """With a colour table. It holds the classes' ids if they all fit in a byte, and else their numbers."""
    labels, ids = predictions.labels, class_ids(predictions.labels)
    codes = np.array(ids if ids and max(ids) < 256 else range(len(labels.classes)), np.uint8)
    palette = np.zeros((256, 3), np.uint8)
    palette[codes] = class_colours(labels)
    with (
        predictions.open(name) as reader,
        write_map(folder, stem, reader.grid, predictions.credits, ".tif", palette) as writer,
    ):
        for window in blocks(reader.grid):
            writer.write(*window[:2], *Recoded(reader, codes).read(*window))
    return folder / writer.file


def write_fitting(predictions: Predictions, name: str, folder: Path, stem: str) -> Path:
    """A PNG, unless that would lose the image's place or be too large."""
    with predictions.open(name) as reader:
        plain = reader.grid.transform is None and reader.grid.height * reader.grid.width <= MAX_PICTURE_PIXELS
    return (write_png if plain else write_geotiff)(predictions, name, folder, stem)
