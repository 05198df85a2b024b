"""Settings of the predict, ensemble and export stages."""

from typing import Literal

from pydantic import Field

from roadseg.settings.section import Section, Share


class PredictSettings(Section):
    window_px: int = Field(1024, ge=32)
    """Larger images are predicted in overlapping windows of this size."""
    overlap_px: int = Field(128, ge=0)
    """Least overlap between windows."""
    blend: Literal["taper", "mean"] = "taper"
    """How overlapping windows are averaged."""
    tta: Literal["none", "flips", "d4"] = "none"
    """Test-time augmentation."""


class EnsembleSettings(Section):
    pass


class ExportSettings(Section):
    threshold: Share | None = None
    """A patch is road when its mean probability is above this. Tuned on validation data unless given."""
