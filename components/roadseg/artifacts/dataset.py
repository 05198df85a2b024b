"""The dataset artifact: checked pairs of 8-bit images and masks, ready to split and train on.

manifest.json       DatasetManifest
images/NAME.png     the image; NAME.npy (height x width x bands) unless it has three bands
masks/NAME.png      the labels (see Sample). Several channels lie one below the other
valid/NAME.png      0 where a pixel is nodata or ignored; only for items that have such pixels
summary.json        counts, the classes' shares, and what was left out and why
contact_sheet.jpg   a spread of the items, with their labels drawn in
"""

import shutil
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.manifest import Manifest
from roadseg.artifacts.schema import LabelSchema
from roadseg.errors import InputError
from roadseg.geo.imagery import Imagery
from roadseg.paths import stays_inside

SUMMARY = "summary.json"
CONTACT_SHEET = "contact_sheet.jpg"
Role = Literal["main", "additional"]


class Item(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    """Unique in the dataset, and safe as a relative path."""
    role: Role
    group: str
    """Items of one group show the same ground or the same picture, and stay on one side of a split."""
    digest: str
    """Of the image's pixels."""
    height: int
    width: int
    class_shares: tuple[float, ...]
    """How much of the valid pixels each class covers."""
    corners: tuple[tuple[float, float], ...] | None = None
    """Longitude and latitude of the corners, if the image was georeferenced."""


class DatasetManifest(Manifest):
    KIND = "dataset"
    VERSION = 2
    OPTIONAL = (SUMMARY, CONTACT_SHEET)

    items: tuple[Item, ...]
    imagery: Imagery
    labels: LabelSchema
    credits: tuple[str, ...]
    digest: str
    """Of every item's image, mask, role and group."""


class Sample(NamedTuple):
    image: Bytes  # height x width x bands
    mask: Bytes
    """Height x width. For roads and boxes, their coverage from 0 to 255. Overlapping labels have a channel
    of coverage for each class. Exclusive classes have the class's number and, if there are instance masks,
    three more channels that hold the size of each pixel's instance."""
    valid: Flags | None = None  # None if every pixel counts


def with_instance_sizes(classes: Bytes, sizes: np.ndarray) -> Bytes:
    """`sizes` is 0 where a pixel belongs to no instance."""
    return np.dstack([classes, np.minimum(sizes, 2**24 - 1).astype("<u4")[..., None].view(np.uint8)[..., :3]])


def class_numbers(mask: Bytes) -> Bytes:
    return mask if mask.ndim == 2 else np.ascontiguousarray(mask[..., 0])


def instance_sizes(mask: Bytes) -> np.ndarray | None:
    return None if mask.ndim == 2 else np.ascontiguousarray(mask).view("<u4")[..., 0] >> 8


def class_shares(sample: Sample, labels: LabelSchema) -> tuple[float, ...]:
    _, mask, valid = sample
    if labels.is_exclusive:
        numbers = class_numbers(mask)
        counts = np.bincount(
            numbers.ravel() if valid is None else numbers[valid], minlength=len(labels.classes)
        )
    else:
        counts = np.array([np.count_nonzero(layer > 127) for layer in np.moveaxis(np.atleast_3d(mask), 2, 0)])
    return tuple((counts / (mask.shape[0] * mask.shape[1] if valid is None else valid.sum())).tolist())


def read_sample(folder: Path, item: Item) -> Sample:
    picture, array, mask, valid = sample_files(folder, item.name)
    layers = _read_png(mask, cv2.IMREAD_GRAYSCALE)
    if len(layers) > item.height:
        layers = np.dstack(np.split(layers, len(layers) // item.height))
    return Sample(
        np.load(array) if array.exists() else _read_png(picture, cv2.IMREAD_COLOR_RGB),
        layers,
        _read_png(valid, cv2.IMREAD_GRAYSCALE) > 0 if valid.exists() else None,
    )


def write_sample(folder: Path, name: str, sample: Sample) -> None:
    picture, array, mask, valid = sample_files(folder, name)
    if sample.image.shape[2] == 3:
        _write_png(picture, cv2.cvtColor(sample.image, cv2.COLOR_RGB2BGR))
    else:
        np.save(_with_folder(array), sample.image)
    _write_png(mask, np.concatenate(np.moveaxis(np.atleast_3d(sample.mask), 2, 0)))
    if sample.valid is not None:
        _write_png(valid, sample.valid * np.uint8(255))


def copy_sample(source: Path, item: Item, folder: Path, name: str) -> Sample:
    """Also reads the sample, so that a damaged dataset fails before any training."""
    sample = read_sample(source, item)
    for old, new in zip(sample_files(source, item.name), sample_files(folder, name), strict=True):
        if old.exists():
            shutil.copyfile(old, _with_folder(new))
    return sample


def remove_sample(folder: Path, name: str) -> None:
    for path in sample_files(folder, name):
        path.unlink(missing_ok=True)


def sample_files(folder: Path, name: str) -> tuple[Path, Path, Path, Path]:
    """Where an item's picture, array, mask and validity are, if it has them."""
    if not stays_inside(name):
        raise InputError(f"{folder} names an item outside itself ({name}). Fetch the dataset again.")
    return (
        folder / "images" / f"{name}.png",
        folder / "images" / f"{name}.npy",
        folder / "masks" / f"{name}.png",
        folder / "valid" / f"{name}.png",
    )


def _read_png(path: Path, flags: int) -> Bytes:
    pixels = (
        cv2.imdecode(np.fromfile(path, np.uint8), flags) if path.exists() and path.stat().st_size else None
    )
    if pixels is None:
        raise InputError(f"{path} is missing or damaged. Fetch the dataset again.")
    return np.asarray(pixels, np.uint8)


def _write_png(path: Path, pixels: np.ndarray) -> None:
    _with_folder(path).write_bytes(cv2.imencode(".png", pixels)[1].tobytes())


def _with_folder(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
