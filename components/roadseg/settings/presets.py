"""Named recipes. Each holds only what differs from the defaults, in the form of a settings file."""

from typing import Any

Recipes = dict[str, dict[str, Any]]

PRESETS: Recipes = {
    "default": {"members": 4, "predict": {"tta": "d4"}},
    "paper": {
        "augment": {"validation_share": 0, "variants": 4, "warp": "paper"},
        "train": {
            "decoder": "paper",
            "crop_px": 416,
            "batch_size": 4,
            "jitter": "paper",
            "additional_epochs": 40,
            "epoch_steps": 1,
            "additional_learning_rate": 1e-4,
            "learning_rate": 1e-5,
            "encoder_rate": 1,
            "schedule": "plateau",
            "patience": 10,
            "loss": "dice",
            "precision": "float32",
        },
        "members": [{"epochs": epochs} for epochs in (20, 30, 40, 50)],
        "predict": {"window_px": 400, "blend": "mean"},
        "export": {"threshold": 0.4},
    },
    "cpu": {
        "augment": {"folds": 10},
        "train": {
            "net": "convnext_tiny",
            "scale": 0.5,
            "crop_px": 160,
            "additional_epochs": 2,
            "epochs": 7,
            "epoch_steps": 240,
            "minutes": 12.5,  # Two members train at a time.
        },
        # A member's few validation images are too few to choose its epoch, or its weight in the ensemble.
        "members": [{"scale": scale, "frozen_stages": 1, "keep": "last"} for scale in (0.5, 0.6, 0.45, 0.55)],
        "predict": {"tta": "d4"},
        "ensemble": {"weighting": "equal"},
    },
    "demo": {
        "augment": {"variants": 0},
        "train": {"weights": "none", "crop_px": 96, "epochs": 4, "epoch_steps": 20, "learning_rate": 2e-3},
        "members": 4,
    },
}

_DEMO = PRESETS["demo"]
_ONE_ON_CPU = {"net": "convnext_tiny", "jitter": "light", "frozen_stages": 1, "keep": "last"}

_CLASSES: Recipes = {
    "default": {"augment": {"variants": 0}, "members": 4, "predict": {"tta": "mirror"}},
    "paper": {
        "augment": {"variants": 0},
        "train": {
            "net": "unet",
            "decoder": "paper",
            "attention": True,
            "jitter": "light",
            "learning_rate": 1e-3,
            "loss": "dice_focal",
        },
        "predict": {"window_px": 512},
    },
    "cpu": {
        "augment": {"variants": 0, "validation_share": 0.08},
        "train": _ONE_ON_CPU
        | {
            "crop_px": 224,
            "batch_size": 4,
            # A new head of many classes has few steps in which to grow sure. The encoder must not keep up.
            "learning_rate": 1e-2,
            "encoder_rate": 0.015,
            "additional_epochs": 1,
            "epochs": 4,
            "epoch_steps": 1200,
            "minutes": 25,
        },
        "predict": {"tta": "mirror"},
    },
    "demo": _DEMO,
}
_OVERLAPPING: Recipes = {
    "default": _CLASSES["default"],
    "paper": {
        "augment": {"variants": 0, "folds": 4},
        "train": {"net": "resnet34", "jitter": "light"},
        "members": 4,
        "predict": {"tta": "flips"},
        "ensemble": {"weighting": "equal"},
    },
    "cpu": _CLASSES["cpu"] | {"augment": {"variants": 0}},
    "demo": _DEMO,
}
_PHOTOS = {"data": {"upright": True}, "predict": {"tta": "mirror"}}
_BOXES: Recipes = {
    "default": _PHOTOS | {"train": {"net": "convnext_tiny", "epochs": 30}, "members": 4},
    "paper": {
        "data": {"upright": True},
        "train": {
            "weights": "none",
            "image_size": (160, 128),
            "batch_size": 32,
            "jitter": "paper",
            "learning_rate": 1e-3,
            "schedule": "plateau",
        },
        "members": [
            {"net": "u_xception", "box_target": "share"},
            {"net": "u_xception", "box_target": "quarter", "grey": True},
            {"net": "inception_resnet_v2", "box_target": "log"},
            {"net": "mobilenet_v2", "box_target": "xywh"},
        ],
    },
    "cpu": _PHOTOS
    | {
        "train": _ONE_ON_CPU
        | {"image_size": (192, 192), "additional_epochs": 1, "epochs": 4, "epoch_steps": 500, "minutes": 25}
    },
    "demo": _PHOTOS
    | {
        "train": {
            "net": "unet",
            "image_size": (96, 96),
            "epochs": 4,
            "epoch_steps": 20,
            "learning_rate": 2e-3,
        },
        "members": 4,
    },
}

RECIPES = {"roads": PRESETS, "classes": _CLASSES, "overlapping": _OVERLAPPING, "boxes": _BOXES}
"""Each task's presets, under the same names."""
