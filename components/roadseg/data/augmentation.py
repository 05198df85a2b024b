"""The augmentations: costly warps, made once, and cheap jitter, drawn for every sample."""

import os
from typing import Any

import cv2
import numpy as np

from roadseg.arrays import Bytes

# Without this, importing albumentations asks PyPI for its newest version.
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import albumentations as alb

# How often a sample comes from a warped copy. The 2020 recipe warped one sample in eight.
WARPED_SHARE = {"full": 1 / 4, "light": 1 / 4, "paper": 1 / 8, "none": 0}
# How often a sample gets a rectangle of another pasted in, with its labels.
MIXED_SHARE = {"full": 1 / 2, "light": 0, "paper": 0, "none": 0}


def _resampling(blend_targets: bool, chance: float = 1) -> dict[str, Any]:
    of_targets = cv2.INTER_LINEAR if blend_targets else cv2.INTER_NEAREST
    return {"border_mode": cv2.BORDER_REFLECT_101, "mask_interpolation": of_targets, "p": chance}


def warped_copies(
    image: Bytes, targets: Bytes, kind: str, blend_targets: bool, seed: int, count: int
) -> list[Bytes]:
    """Each copy has the image's bands first, then the target channels."""
    transform = _warp(kind, _resampling(blend_targets))
    transform.set_random_seed(seed)
    if blend_targets:  # As one array, both get the very same interpolation.
        stacked = np.dstack([image, targets])
        return [transform(image=stacked)["image"] for _ in range(count)]
    pairs = (transform(image=image, mask=targets) for _ in range(count))
    return [np.dstack([pair["image"], pair["mask"]]) for pair in pairs]


def _warp(kind: str, resampling: dict[str, Any]) -> alb.Compose:
    if kind == "paper":
        # The 2020 `alpha_affine=50` moved three corner points by up to 50 px: about this much.
        affine = alb.Affine((0.85, 1.15), (-0.08, 0.08), rotate=(-10, 10), shear=(-8, 8), **resampling)
        elastic = alb.ElasticTransform(alpha=1, sigma=50, **resampling)
    else:
        affine = alb.Affine((0.85, 1.15), shear=(-10, 10), **resampling)
        elastic = alb.ElasticTransform(alpha=400, sigma=30, **resampling)
    return alb.Compose([affine, elastic], strict=True)


def geometry_jitter(kind: str, blend_targets: bool, upright: bool = False) -> alb.Compose:
    flips = alb.HorizontalFlip() if upright else alb.D4()
    tilt = 10 if upright else 45
    resampling = _resampling(blend_targets, 0.5)
    of_2020 = alb.OneOf([alb.VerticalFlip(), alb.HorizontalFlip(), alb.RandomRotate90(0.5)], p=3 / 7)
    steps = {
        "full": [alb.Affine((0.6, 1.6), rotate=(-tilt, tilt), keep_ratio=True, **resampling), flips],
        "light": [alb.Affine((0.9, 1.3), keep_ratio=True, **resampling), flips],
        "paper": [flips if upright else of_2020],
        "none": [],
    }
    return alb.Compose(steps[kind], strict=True)


def colour_jitter(kind: str) -> alb.Compose:
    """The transform takes exactly three bands, as RGB."""
    steps = {
        "full": [
            # Wide enough to cover the haze and colour casts of other cities' imagery.
            alb.RandomBrightnessContrast((-0.1, 0.3), (-0.35, 0.4), p=0.8),
            alb.RandomGamma((55, 130), p=0.4),
            alb.HueSaturationValue(25, 40, 0, p=0.5),
            alb.RGBShift(25, 25, 25, p=0.5),
            alb.ToGray(p=0.05),
            alb.GaussianBlur(sigma_limit=(0.3, 0.9), p=0.1),
        ],
        "light": [alb.RandomBrightnessContrast(0.15, 0.2, p=0.7), alb.HueSaturationValue(6, 15, 0, p=0.3)],
        "paper": [
            alb.OneOf(
                [
                    alb.RandomBrightnessContrast(0, 0.6),
                    alb.HueSaturationValue(20, 30, 20),
                    alb.RandomBrightnessContrast(0.2, 0),
                ]
            )
        ],
        "none": [],
    }
    return alb.Compose(steps[kind], strict=True)


def pasted_box(side_px: int, random: np.random.Generator) -> tuple[slice, ...]:
    """The rows and columns of a sample that another one covers."""
    sizes = (random.uniform(0.3, 0.8, 2) * side_px).astype(int)
    starts = random.integers(side_px - sizes + 1)
    return tuple(map(slice, starts, starts + sizes))
