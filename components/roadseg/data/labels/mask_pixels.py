"""A window of a mask file, in the terms that every file format has in common."""

from functools import cached_property

import numpy as np

from roadseg.arrays import Flags
from roadseg.errors import InputError
from roadseg.geo.grid import Window
from roadseg.geo.raster import Raster

NOISE = 24  # How far lossy compression moves an 8-bit level, edges aside.

Value = int | str
"""How users name a mask's value: a grey level or palette index, or a colour as #rrggbb."""


def as_hex(colour: tuple[int, ...]) -> str:
    return "#" + "".join(f"{channel:02x}" for channel in colour)


def as_colour(value: Value) -> tuple[int, ...]:
    return tuple(bytes.fromhex(value[1:])) if isinstance(value, str) else (value,) * 3


class MaskPixels:
    """A palette is looked up, as two files of one set may give the same colours different indices."""

    def __init__(self, raster: Raster, window: Window) -> None:
        if raster.band_count > 4 or (raster.band_count == 2 and not raster.has_alpha):
            raise InputError(f"{raster.uri} has {raster.band_count} bands. Save the roads as one grey band.")
        self.raster = raster
        stored, palette = raster.read(*window), raster.palette
        self.indices = None
        if palette is not None and np.ptp(palette, axis=0).any():  # A blank palette says nothing.
            self.indices = stored[..., 0]
            stored = palette[:, : 4 if palette[:, 3].min() < 255 else 3][self.indices]
        self.alpha = stored[..., -1] if stored.shape[2] in (2, 4) else None
        self.channels = [stored[..., band] for band in range(3 if stored.shape[2] >= 3 else 1)]
        if all(np.array_equal(self.channels[0], channel, equal_nan=True) for channel in self.channels[1:]):
            del self.channels[1:]
        self.in_mask_band = raster.read_mask_band(*window)

    @property
    def is_grey(self) -> bool:
        return len(self.channels) == 1

    @cached_property
    def levels(self) -> np.ndarray:
        """Each pixel's brightest channel."""
        return self.channels[0] if self.is_grey else np.asarray(np.maximum.reduce(self.channels))

    def among(self, values: tuple[Value, ...], by_level: bool = False) -> Flags:
        """A number matches a palette index or a grey, and a colour only `by_level`."""
        found = np.zeros(self.levels.shape, bool)
        for value in values:
            if isinstance(value, int) and self.indices is not None:
                found |= self.indices == value
                continue
            colour = as_colour(value)
            # The slack must not reach the black background from a faint value.
            slack = min(NOISE, (max(colour) or 255) // 2) if self.raster.lossy else 0
            is_level = isinstance(value, int) and (by_level or self.is_grey)
            channels = [self.levels] if is_level else (self.channels * 3)[:3]
            near = [(c >= v - slack) & (c <= v + slack) for c, v in zip(channels, colour, strict=False)]
            found |= np.logical_and.reduce(near)
        return found

    def nodata(self, road_values: tuple[Value, ...]) -> Flags | None:
        """Pixels that are NaN or have the nodata value in every band, unless that value means road."""
        value = self.raster.nodata
        missing = np.isnan(self.levels) if self.levels.dtype.kind == "f" else None
        if value is not None and value not in road_values:
            bands = self.channels if self.indices is None else [self.indices]
            tagged = np.logical_and.reduce([band == value for band in bands])
            missing = tagged if missing is None else missing | tagged
        return missing if missing is not None and missing.any() else None
