"""Settings of the augment and train stages."""

from typing import Literal, Self

from pydantic import Field, model_validator

from roadseg.settings.section import Section

Net = Literal[
    "u_xception",
    "u_resnet50v2",
    "unet",
    "resnet18",
    "resnet34",
    "convnext_tiny",
    "patch_cnn",
    "logistic",
    "forest",
]
Device = Literal["auto", "cpu", "gpu"]
PAPER_NETS = ("u_xception", "u_resnet50v2", "unet")
CLASSICAL_NETS = ("logistic", "forest")


class AugmentSettings(Section):
    validation_share: float = Field(0.15, ge=0, le=0.5)
    """Share of the data kept for validation. With 0, members keep their last weights."""
    folds: int = Field(1, ge=1, le=32)
    """Above 1, the data is cut into this many folds, and each member validates on its own."""
    variants: int = Field(4, ge=0, le=64)
    """Warped copies made of each training image."""
    warp: Literal["free", "paper"] = "free"
    """`free` rotates, scales and bends. `paper` is the 2020 elastic transform."""
    seed: int = Field(0, ge=0, lt=2**31)
    """Seed of the split and the warps."""


class Member(Section):
    """One model of the ensemble."""

    net: Net = "u_xception"
    """The network, or a baseline."""
    seed: int = Field(0, ge=0, lt=2**31)
    """Seed of the starting weights and the sample order. Member N defaults to `train.seed` + N."""
    fold: int = Field(0, ge=0)
    """The fold that this member validates on. Member N defaults to fold N, counted round."""
    model: str | None = None
    """A trained model, such as `RUN/members/0/model`, to use as it is in place of training."""
    epochs: int = Field(60, ge=0)
    """Epochs on the main data."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        return self
