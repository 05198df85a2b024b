"""Named recipes. Each holds only what differs from the defaults, in the form of a settings file."""

from typing import Any

PRESETS: dict[str, dict[str, Any]] = {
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
