"""The `logistic` and `forest` baselines: features of 16x16 patches, and classifiers as plain arrays."""

import zipfile
import zlib
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from roadseg.arrays import Bytes, Floats
from roadseg.errors import InputError
from roadseg.models.predictor import sigmoid

PATCH_PX = 16
MAX_DEPTH = 14


def patch_features(image: Bytes) -> Floats:
    """Rows x columns x features: each band's mean and spread, and the strength of edges."""
    height, width, _ = image.shape
    margins = ((0, -height % PATCH_PX), (0, -width % PATCH_PX), (0, 0))
    bands = list(np.moveaxis(np.pad(image, margins, "symmetric"), 2, 0).astype(np.float32, order="C") / 255)
    means = [_patch_means(band) for band in bands]
    spreads = [np.sqrt(np.maximum(_patch_means(b * b) - m * m, 0)) for b, m in zip(bands, means, strict=True)]
    grey = sum(bands[1:], bands[0]) / len(bands)
    # cv2.magnitude rounds differently from one memory alignment to the next.
    edges = np.sqrt(cv2.Sobel(grey, -1, 1, 0) ** 2 + cv2.Sobel(grey, -1, 0, 1) ** 2)
    return np.dstack([*means, *spreads, _patch_means(edges)])


def _patch_means(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values, None, fx=1 / PATCH_PX, fy=1 / PATCH_PX, interpolation=cv2.INTER_AREA)


class PatchClassifier:
    """Either `weights` and `bias`, or a forest's nodes in one list: `roots`, `left`, `right`, `feature`,
    `cut` and `road`. A leaf is its own child."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays = arrays

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file, np.load(file) as arrays:
                return cls(dict(arrays))
        except (ValueError, zipfile.BadZipFile, zlib.error):
            raise InputError(f"{path} is damaged. Copy or train the model again.") from None

    def save(self, path: Path) -> None:
        np.savez_compressed(path, allow_pickle=False, **self.arrays)

    def predict(self, images: Bytes) -> Floats:
        features = np.stack([patch_features(image) for image in images])
        patches = self.road_probability(features.reshape(-1, features.shape[-1])).reshape(features.shape[:-1])
        return patches.repeat(PATCH_PX, 1).repeat(PATCH_PX, 2)[:, : images.shape[1], : images.shape[2], None]

    def road_probability(self, features: Floats) -> Floats:
        arrays = self.arrays
        if "weights" in arrays:
            return sigmoid(features @ arrays["weights"] + arrays["bias"])
        nodes = np.tile(arrays["roots"], (len(features), 1))  # Patches x trees.
        for _ in range(MAX_DEPTH):
            values = np.take_along_axis(features, arrays["feature"][nodes], 1)
            nodes = np.where(values <= arrays["cut"][nodes], arrays["left"][nodes], arrays["right"][nodes])
        return np.asarray(arrays["road"][nodes].mean(1), np.float32)
