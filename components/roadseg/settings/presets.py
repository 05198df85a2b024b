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
            "additional_epochs": 3,
            "epochs": 11,
            "epoch_steps": 250,
            "minutes": 26,
        },
        "members": [{}, {"scale": 0.75, "crop_px": 192, "epoch_steps": 180}],
        "predict": {"tta": "d4"},
        # Six validation images each say more about the folds than about the members.
        "ensemble": {"weighting": "equal"},
    },
    "demo": {
        "augment": {"variants": 0},
        "train": {"weights": "none", "crop_px": 96, "epochs": 4, "epoch_steps": 20, "learning_rate": 2e-3},
        "members": 4,
    },
}
