"""The dataset artifact: checked pairs of 8-bit images and masks, ready to split and train on.

manifest.json       DatasetManifest
images/NAME.png     the image; NAME.npy (height x width x bands) unless it has three bands
masks/NAME.png      the labels: for roads, their coverage from 0 to 255
valid/NAME.png      0 where a pixel is nodata or ignored; only for items that have such pixels
summary.json        counts, road share, and what was left out and why
contact_sheet.jpg   a spread of the items, with their roads drawn in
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
    road_share: float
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
    mask: Bytes  # height x width
    valid: Flags | None = None  # None if every pixel counts


def read_sample(folder: Path, item: Item) -> Sample:
    picture, array, mask, valid = sample_files(folder, item.name)
    return Sample(
        np.load(array) if array.exists() else _read_png(picture, cv2.IMREAD_COLOR_RGB),
        _read_png(mask, cv2.IMREAD_GRAYSCALE),
        _read_png(valid, cv2.IMREAD_GRAYSCALE) > 0 if valid.exists() else None,
    )


def write_sample(folder: Path, name: str, sample: Sample) -> None:
    picture, array, mask, valid = sample_files(folder, name)
    if sample.image.shape[2] == 3:
        _write_png(picture, cv2.cvtColor(sample.image, cv2.COLOR_RGB2BGR))
    else:
        np.save(_with_folder(array), sample.image)
    _write_png(mask, sample.mask)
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
