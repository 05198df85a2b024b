"""The one rule by which every file of a set of masks becomes road coverage from 0 to 255."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.data.labels.mask_pixels import MaskPixels, Value
from roadseg.geo.grid import all_valid, with_validity

AlphaUse = Literal["unused", "road", "opacity", "nodata"]
_ALPHA_NOTES = {"opacity": "transparent pixels are background", "nodata": "transparent pixels do not count"}


@dataclass(frozen=True)
class MaskReading:
    road_values: tuple[Value, ...] = ()
    """If there are any, a pixel is road or not by these alone."""
    by_level: bool = False
    """Whether a number in `road_values` may stand for a colour's brightest channel."""
    ignored: tuple[Value, ...] = ()
    full_levels: dict[str, float] = field(default_factory=dict)
    """For each data type, the level of a pixel that is all road."""
    alpha: AlphaUse = "unused"
    full_alpha: float = 255
    nodata_is_background: bool = False

    def read(self, pixels: MaskPixels) -> tuple[Bytes, Flags | None]:
        alpha = None if self.alpha == "unused" else pixels.alpha
        if self.road_values:
            coverage = pixels.among(self.road_values, self.by_level) * np.uint8(255)
        elif self.alpha == "road" and alpha is not None:
            coverage = np.full(alpha.shape, 255, np.uint8)
        else:
            coverage = _scaled(pixels.levels, self.full_levels[pixels.levels.dtype.name])
        tests = [pixels.in_mask_band, ~pixels.among(self.ignored, self.by_level) if self.ignored else None]
        if (missing := pixels.nodata(self.road_values)) is not None:
            coverage = coverage * ~missing
            tests.append(None if self.nodata_is_background or pixels.raster.nodata == 0 else ~missing)
        if alpha is not None and self.alpha == "nodata":
            tests.append(alpha > 0)
        elif alpha is not None:
            coverage = _scaled(coverage * alpha.astype(np.float32), 255 * self.full_alpha)
        return with_validity(coverage, all_valid(*tests))

    def __str__(self) -> str:
        levels = " or ".join(f"{level:g}" for level in sorted(set(self.full_levels.values())))
        if self.road_values:
            parts = [f"road is {', '.join(map(str, self.road_values))}"]
        else:
            parts = ["what is opaque is road" if self.alpha == "road" else f"road is {levels} on 0"]
        parts += [f"{value} does not count" for value in self.ignored]
        parts += [_ALPHA_NOTES[self.alpha]] if self.alpha in _ALPHA_NOTES else []
        return "; ".join(parts + ["nodata is background"] * self.nodata_is_background)


def _scaled(levels: np.ndarray, full_level: float) -> Bytes:
    if levels.dtype == np.uint8 and full_level == 255:
        return levels
    shares = np.nan_to_num(levels * np.float32(255 / full_level))
    return np.asarray(np.rint(np.clip(shares, 0, 255)), np.uint8)
