"""A mask or probability image, however it was saved, read as road coverage from 0 to 255."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from roadseg import storage
from roadseg.arrays import Bytes, Flags
from roadseg.errors import InputError
from roadseg.geo.grid import Window, with_validity
from roadseg.geo.opening import open_raster
from roadseg.geo.raster import Raster

BLOCK_PX = 1024
NOISE = 24  # How far lossy compression moves an 8-bit level, edges aside.
ROUNDING = 1e-3  # Resampling leaves float masks a little outside 0..1.


@contextmanager
def open_mask(
    uri: storage.Uri, ignore_value: int | None = None, *, road_values: tuple[int, ...] | None = None
) -> Iterator["Mask"]:
    with open_raster(uri) as raster:
        yield Mask(raster, ignore_value, road_values)


class Mask:
    def __init__(self, raster: Raster, ignore_value: int | None, road_values: tuple[int, ...] | None) -> None:
        self.grid = raster.grid
        self.raster = raster
        self.road_values = road_values
        self._ignore_value = ignore_value
        if raster.band_count > 4 or (raster.band_count == 2 and not raster.has_alpha):
            raise InputError(f"{raster.uri} has {raster.band_count} bands. Save the roads as one grey band.")

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        levels, valid = self.read_levels((top, left, height, width))
        if self.road_values:
            coverage = self._among(levels, self.road_values) * np.uint8(255)
        elif self.raster.palette is not None:
            coverage = self._palette_coverage[levels]
        elif levels.dtype == np.uint8 and self.full_level == 255:
            coverage = levels
        else:
            coverage = np.rint(np.clip(levels * np.float32(255 / self.full_level), 0, 255)).astype(np.uint8)
        return with_validity(coverage, valid)

    def read_levels(self, window: Window) -> tuple[np.ndarray, Flags | None]:
        """One number a pixel (its value, palette index or brightest channel), and which pixels count."""
        stored = self.raster.read(*window)
        levels, missing = self._brightness(stored), self._missing(stored)
        valid = self.raster.read_mask_band(*window)
        if missing is not None and missing.any():
            levels = np.where(missing, 0, levels)
            if not self._nodata_is_background:
                valid = ~missing if valid is None else valid & ~missing
        if self._ignore_value is not None:
            counted = ~self._among(self._brightness(stored), (self._ignore_value,))
            valid = counted if valid is None else valid & counted
        if self._has_alpha and self._alpha_use:
            opacity = stored[..., -1] / np.float32(self._alpha_top)
            levels = (opacity * 255 if self._alpha_use == "road" else opacity * levels).astype(levels.dtype)
        return (levels, None) if valid is None else (levels * valid, valid)

    @cached_property
    def full_level(self) -> float:
        """The level that means a pixel is all road."""
        top, coloured = 0.0, False
        for window in self.grid.blocks(BLOCK_PX):
            levels = self.read_levels(window)[0]
            top = max(top, float(levels.max()))
            if levels.min() < -ROUNDING or top >= 2**16:
                raise InputError(
                    f"{self.raster.uri} has values from {levels.min():g} to {top:g}. Save road as 1 or 255 "
                    "on a background of 0, or name the value of unlabelled pixels in data.ignore_value."
                )
            if self.raster.band_count >= 3:
                colours = self.raster.read(*window)
                coloured = coloured or any((colours[..., 0] != colours[..., i]).any() for i in (1, 2))
            elif levels.dtype == np.uint8 and top > 1:
                break
        if self.raster.lossy:  # Its faint values are compression noise, never a class.
            return top if coloured and top > 64 else 255
        if coloured and top:
            return top
        return 1 if top <= 1 + ROUNDING else 255 if top < 256 else 2**16 - 1

    @cached_property
    def index_counts(self) -> np.ndarray:
        """For a palette file, how many of the pixels that count have each index."""
        assert self.raster.palette is not None
        blocks = (self.read_levels(window) for window in self.grid.blocks(BLOCK_PX))
        counted = (levels.ravel() if valid is None else levels[valid] for levels, valid in blocks)
        return np.asarray(sum(np.bincount(part, minlength=len(self.raster.palette)) for part in counted))

    @cached_property
    def _palette_coverage(self) -> Bytes:
        assert self.raster.palette is not None
        palette, counts = self.raster.palette, self.index_counts
        brightness = (palette[:, :3].max(axis=1) * (palette[:, 3] / 255)).round().astype(np.uint8)
        used = np.flatnonzero(counts)
        if len(used) > 2:  # Anti-aliased: shades of grey are coverage, and shades of a colour lead up to it.
            grey = not np.ptp(palette[used, :3], axis=1).any()
            top = 255 if grey else max(brightness[used].max(), 1)
            return np.asarray(np.minimum(np.rint(brightness * (255 / top)), 255), np.uint8)
        # The first entry is the background, unless a later one is black and covers much of the image.
        black = [index for index in used if not brightness[index] and counts[index] > 0.4 * counts.sum()]
        background = black[0] if black else used[0] if len(used) == 2 else 0
        return np.where(np.arange(len(palette)) == background, 0, 255).astype(np.uint8)

    @property
    def _has_alpha(self) -> bool:
        return self.raster.has_alpha or self.raster.band_count == 4

    @cached_property
    def _alpha_top(self) -> float:
        return max(float(stored[..., -1].max()) for stored in self._blocks())

    @cached_property
    def _alpha_use(self) -> str | None:
        """Roads may be drawn on a transparent background. If they are black, only alpha shows them."""
        opaque = visible = lit = 0
        for stored in self._blocks():
            alpha = stored[..., -1]
            opaque += int(np.count_nonzero(alpha == self._alpha_top))
            visible += int(np.count_nonzero(alpha))
            lit += int(np.count_nonzero(self._brightness(stored)[alpha > 0]))
        total = self.grid.height * self.grid.width
        return None if opaque == total else "road" if not lit and visible < total / 2 else "weight"

    @cached_property
    def _nodata_is_background(self) -> bool:
        """GIS tools burn roads into a raster that starts as nodata, or call its zeros nodata."""
        if self.raster.nodata == 0:
            return True
        seen: set[float] = set()
        for stored in self._blocks():
            missing = self._missing(stored)
            assert missing is not None
            known = self._brightness(stored)[~missing]
            seen |= {known.min(), known.max()} if known.size else set()
            if len(seen) > 1 or 0 in seen:
                return False
        return bool(seen)

    def _among(self, levels: np.ndarray, values: tuple[int, ...]) -> Flags:
        slack = NOISE if self.raster.lossy else 0
        return np.asarray(
            np.logical_or.reduce([(levels >= v - slack) & (levels <= v + slack) for v in values])
        )

    def _missing(self, stored: np.ndarray) -> Flags | None:
        nodata = None if self.raster.nodata in (self.road_values or ()) else self.raster.nodata
        missing = None if nodata is None else self._brightness(stored) == nodata
        if stored.dtype.kind == "f":
            return np.asarray(np.isnan(stored[..., 0]) | (False if missing is None else missing))
        return missing

    def _brightness(self, stored: np.ndarray) -> np.ndarray:
        if stored.shape[2] < 3:
            return stored[..., 0]
        return np.asarray(np.maximum(np.maximum(stored[..., 0], stored[..., 1]), stored[..., 2]))

    def _blocks(self) -> Iterator[np.ndarray]:
        return (self.raster.read(*window) for window in self.grid.blocks(BLOCK_PX))
