"""Settings of the fetch stage: how users' images and labels are read."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from roadseg.settings.section import CommaSeparated, Section, Share


def _mask_value(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"#[0-9a-fA-F]{6}", value.strip()):
        return value.strip().lower()
    if isinstance(value, str) and not re.fullmatch(r"[+-]?[0-9]{1,18}", value.strip()):
        raise ValueError("Give a whole number, or a colour such as #ff0000")
    return int(value) if isinstance(value, str) else value


def _condition(text: str) -> str:
    key, equals, _ = text.partition("=")
    if text != "all" and not (equals and key.strip("! ")):
        raise ValueError("Write each condition as KEY=VALUE or KEY!=VALUE, with | between several values")
    return text


MaskValue = Annotated[int | str, BeforeValidator(_mask_value)]
Condition = Annotated[str, AfterValidator(_condition)]


class DataSettings(Section):
    bands: Annotated[tuple[PositiveInt, ...], CommaSeparated] = Field((1, 2, 3), min_length=1, max_length=32)
    """Image bands to train on, counted from 1. A grey image stands in for the first three."""
    infrared: bool = False
    """The last band is infrared, as in NAIP, and hides no pixel even where the file calls it alpha."""
    upright: bool = False
    """The images have an up, as photos do. They are mirrored left to right, but never turned over."""
    blank_fill: bool | None = None
    """Pure black or white along an image's edge, or in very large areas, is nodata. Unless given, this
    holds for roads and for georeferenced data, as in photos it may be sky or shadow."""
    value_range: Annotated[tuple[float, float], CommaSeparated] | None = None
    """The values that become black and white in imagery deeper than 8 bits. Measured unless given."""
    resolution_m: float | None = Field(None, gt=0)
    """Ground size of a pixel to train at, and of plain pictures. Defaults to the GeoTIFFs' median."""
    tile_px: int = Field(512, ge=32, le=4096)
    """Images from one and a half times this size are cut into tiles of about this size.
    Images with boxes are shrunk to it."""
    classes: str | None = None
    """A [table of exclusive classes](classes.md#the-table), in place of roads. The same as `--classes`."""
    class_attribute: str | None = None
    """The attribute that gives a vector feature's class. Needed only if several could."""
    road_width_m: float = Field(8, gt=0, le=200)
    """Width of label lines that have no width, lane count or road class."""
    road_values: Annotated[tuple[MaskValue, ...], CommaSeparated] | None = None
    """The mask values, palette indices or colours (`#ff0000`) that mean road, among several classes."""
    ignore_value: MaskValue | None = None
    """The mask value, palette index or colour of pixels that count in neither the loss nor any score."""
    road_filter: Annotated[tuple[Condition, ...], CommaSeparated] = ()
    """Which vector features are roads, such as `class=road,status!=planned`, or `all`."""
    labelled_area: str | None = None
    """A vector file of polygons around the ground that was labelled. Nothing outside them counts."""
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
