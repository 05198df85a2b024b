"""Test-time augmentation: predict flipped and turned copies, turn the answers back, and average."""

import numpy as np

from roadseg.arrays import Bytes, Floats
from roadseg.models.predictor import Predictor

_FLIPPED_AXES = ((), (1,), (2,), (1, 2))


def with_symmetries(predictor: Predictor, tta: str) -> Predictor:
    def flips(images: Bytes) -> Floats:
        copies = np.concatenate([np.flip(images, axes) for axes in _FLIPPED_AXES])
        answers = np.split(predictor(copies), len(_FLIPPED_AXES))
        restored = [np.flip(answer, axes) for answer, axes in zip(answers, _FLIPPED_AXES, strict=True)]
        mean: Floats = np.mean(restored, axis=0)
        return mean

    def d4(images: Bytes) -> Floats:
        return (flips(images) + flips(np.ascontiguousarray(images.swapaxes(1, 2))).swapaxes(1, 2)) / 2

    return {"none": predictor, "flips": flips, "d4": d4}[tta]
