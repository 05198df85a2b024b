"""Settings of the predict, ensemble and export stages."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from roadseg.settings.section import AsSize, CommaSeparated, Section, Share

Side = Annotated[int, Field(ge=1, le=8192)]


class PredictSettings(Section):
    window_px: int = Field(1024, ge=32, le=4096)
    """Larger images are predicted in overlapping windows of at most this size."""
    overlap_px: int = Field(128, ge=0)
    """Least overlap between windows; at most half a window is used."""
    blend: Literal["taper", "mean"] = "taper"
    """Where windows overlap, `taper` fades from one to the next and drops their rims; `mean` averages."""
    tta: Literal["none", "mirror", "flips", "d4"] = "none"
    """Test-time augmentation: average over the left-right mirror, four flips, or all eight symmetries of
    the square. A model of upright images takes only the mirror from these."""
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
    """A patch is road when its mean probability is above this. Tuned on validation data unless given.
    For overlapping labels, it is every class's pixel threshold."""
    pixel_threshold: Share | None = None
    """A pixel is road when its probability is above this. Tuned on validation data unless given."""
    min_component_px: int = Field(0, ge=0, le=100_000)
    """Connected pieces of road with fewer pixels than this are removed.
    For overlapping labels, a value above 0 takes the place of the tuned sizes."""
    sample_submission: str | None = None
    """A competition's sample CSV, whose header and row order the submission takes."""
    road_class: str | None = None
    """Among exclusive classes, the one to export as roads: a graph, patches or run lengths."""
    size: Annotated[tuple[Side, Side], AsSize] | None = None
    """For overlapping labels: the submission's WIDTHxHEIGHT, if it is not each image's own."""
    shape: Literal["as_is", "hull", "rectangle"] | None = None
    """Replace each piece by its convex hull or its rectangle. Tuned unless given, as are the next three."""
    clear_black: bool | None = None
    """Clear the labels where the image is black."""
    presence_threshold: Share | None = None
    """Blank a class that the image-level classifier scores under this, unless it is the image's only one."""
    never_empty: bool | None = None
    """Every image holds a class, so lower the thresholds of an image in which none is found."""
    empty_ids: str | None = None
    """A text file that lists images, or ids such as `a.jpg_Flower`, that are known to be empty."""

    @property
    def files(self) -> list[str]:
        return [uri for uri in (self.sample_submission, self.empty_ids) if uri]
