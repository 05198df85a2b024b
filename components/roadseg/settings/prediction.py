"""Settings of the predict, ensemble and export stages."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from roadseg.settings.section import CommaSeparated, Section, Share


class PredictSettings(Section):
    window_px: int = Field(1024, ge=32, le=4096)
    """Larger images are predicted in overlapping windows of at most this size."""
    overlap_px: int = Field(128, ge=0)
    """Least overlap between windows; at most half a window is used."""
    blend: Literal["taper", "mean"] = "taper"
    """Where windows overlap, `taper` fades from one to the next and drops their rims; `mean` averages."""
    tta: Literal["none", "flips", "d4"] = "none"
    """Test-time augmentation: average over four flips, or over all eight symmetries of the square."""
    model_resolution_m: float | None = Field(None, gt=0, le=1000)
    """Ground size of a training pixel, for a model that learnt from pictures with no georeference."""
    image_resolution_m: float | None = Field(None, gt=0, le=1000)
    """Ground size of a pixel in pictures to predict that have no georeference. Unset: the model's."""


class EnsembleSettings(Section):
    weights: Annotated[tuple[Annotated[float, Field(ge=0)], ...], CommaSeparated] = ()
    """One weight for each member, such as `2,1,1`. Without them, `weighting` decides."""
    weighting: Literal["validation", "equal"] = "validation"
    """`validation` lowers the weights of members that score worse on validation data, if there is any."""
    review_places: int = Field(200, ge=1, le=100_000)
    """Length of the ranked list of places to label next."""

    @field_validator("weights")
    @classmethod
    def _check_weights(cls, weights: tuple[float, ...]) -> tuple[float, ...]:
        if weights and not any(weights):
            raise ValueError("at least one weight must be above 0")
        return weights


class ExportSettings(Section):
    threshold: Share | None = None
    """A patch is road when its mean probability is above this. Tuned on validation data unless given."""
    pixel_threshold: Share | None = None
    """A pixel is road when its probability is above this. Tuned on validation data unless given."""
    min_component_px: int = Field(0, ge=0, le=100_000)
    """Connected pieces of road with fewer pixels than this are removed."""
    sample_submission: str | None = None
    """A competition's sample CSV, whose header and row order the submission takes."""
