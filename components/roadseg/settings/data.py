"""Settings of the fetch stage: how users' images and labels are read."""

from typing import Annotated, Self

from pydantic import Field, PositiveInt, model_validator

from roadseg.settings.section import CommaSeparated, Section, Share


class DataSettings(Section):
    bands: Annotated[tuple[PositiveInt, ...], CommaSeparated] = Field((1, 2, 3), min_length=1, max_length=32)
    """Image bands to train on, counted from 1. A grey image stands in for the first three."""
    infrared: bool = False
    """The last band is infrared, as in NAIP, and hides no pixel even where the file calls it alpha."""
    value_range: Annotated[tuple[float, float], CommaSeparated] | None = None
    """The values that become black and white in imagery deeper than 8 bits. Measured unless given."""
    resolution_m: float | None = Field(None, gt=0)
    """Ground size of a pixel to train at. Defaults to the median of the georeferenced images."""
    tile_px: int = Field(512, ge=32, le=4096)
    """Images from one and a half times this size are cut into tiles of about this size."""
    road_width_m: float = Field(8, gt=0, le=200)
    """Width of label lines that have no width, lane count or road class."""
    road_values: Annotated[tuple[int, ...], CommaSeparated] | None = None
    """The mask values, or palette indices, that mean road. For masks with several classes."""
    ignore_value: int | None = None
    """The mask value, or palette index, of pixels that count in neither the loss nor any score."""
    max_road_share: Share = 0.75
    """Masks that together hold more road than this are refused, as they look inverted."""
    credit: str | None = None
    """Credit for your own data. It is carried into the dataset, the models and their outputs."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.value_range and self.value_range[0] >= self.value_range[1]:
            raise ValueError("value_range must be LOW,HIGH with LOW below HIGH")
        if self.ignore_value in (self.road_values or ()):
            raise ValueError("ignore_value is also one of road_values. Change one of them")
        return self
