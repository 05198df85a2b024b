"""An image of any size, depth and band count, read as the 8-bit bands that a network takes."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial

import numpy as np

from roadseg import storage
from roadseg.arrays import Bytes, Flags
from roadseg.errors import InputError
from roadseg.geo import depth
from roadseg.geo.fill import Fill, is_measured
from roadseg.geo.grid import Reader, Window, all_valid, with_validity
from roadseg.geo.imagery import Imagery
from roadseg.geo.opening import open_raster
from roadseg.geo.raster import Raster
from roadseg.geo.resampling import resampled

Scene = Reader
RGB = (1, 2, 3)
PROBE_PX = 256
PROBES_PER_SIDE = 6
SAMPLE_PIXELS = 100_000
# A scene this many times brighter or darker than the training data must be in other units. Snow or
# water cannot explain it.
MAX_BRIGHTER, MAX_DARKER = 8, 100


@contextmanager
def open_scene(uri: storage.Uri, imagery: Imagery, *, resolution_m: float | None = None) -> Iterator[Scene]:
    """With `resolution_m`, a georeferenced image is resampled to that ground size, on a grid of its own."""
    with open_raster(uri) as raster:
        yield resampled(StoredScene(raster, imagery), raster.grid.at_resolution(resolution_m))


def as_rgb(image: Bytes) -> Bytes:
    """The first three bands, or the first as grey."""
    return np.ascontiguousarray(image[..., :3]) if image.shape[2] >= 3 else image[..., :1].repeat(3, 2)


class StoredScene:
    """A scene on its file's own grid."""

    def __init__(self, raster: Raster, imagery: Imagery) -> None:
        self.grid = raster.grid
        self._raster = raster
        self._imagery = imagery
        band_count = raster.band_count if raster.palette is None else 4
        self.is_deep = raster.dtype != np.uint8 and raster.palette is None
        has_alpha = raster.has_alpha or raster.palette is not None
        if band_count - has_alpha == 1 and max(imagery.bands) <= 3:
            self._bands = [0] * len(imagery.bands)
        elif max(imagery.bands) <= band_count:
            self._bands = list(raster.rgb_bands) if imagery.bands == RGB else [b - 1 for b in imagery.bands]
        else:
            raise InputError(
                f"{raster.uri} has {band_count} band(s), but band {max(imagery.bands)} is needed. "
                "Give imagery with the bands that the model is trained on (data.bands)."
            )
        self._has_alpha = has_alpha and not imagery.infrared and band_count - 1 not in self._bands
        self._nodata = raster.nodata if raster.palette is None else None
        read = partial(_read_bands, raster, self._bands)
        self._fill = Fill(read, self.grid, lossy=raster.lossy, nodata=self._nodata)

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        pixels, valid = self._read_values((top, left, height, width))
        return with_validity(depth.to_bytes(pixels, self._ranges) if self.is_deep else pixels, valid)

    @cached_property
    def sample(self) -> np.ndarray:
        """Valid values from all over the scene, as pixels x bands."""
        values = self._valid_values(self._probes())
        if not values.size:  # The probes can miss a narrow strip of imagery amid nodata.
            found = (self._valid_values([window]) for window in self.grid.blocks(4 * PROBE_PX))
            values = next((block for block in found if block.size), values)
        return values[:: len(values) // SAMPLE_PIXELS + 1].copy()

    @cached_property
    def _ranges(self) -> depth.ValueRanges:
        if exact := depth.widened_range(self.sample):
            return exact
        ranges = self._imagery.value_ranges
        if ranges is None:
            return depth.measured_ranges(self.sample)
        own, expected = float(np.abs(self.sample).max(initial=0)), float(np.abs(ranges).max())
        typical = float(np.median(np.abs(self.sample))) if own else 0
        if own and (typical > expected * MAX_BRIGHTER or own < expected / MAX_DARKER):
            raise InputError(
                f"{self._raster.uri} has {self._raster.dtype} values up to {own:g}, but the training imagery "
                f"reaches {expected:g}. Convert all images to the same units, or to 8 bits."
            )
        return ranges

    def _read_values(self, window: Window) -> tuple[np.ndarray, Flags | None]:
        stored = _read_stored(self._raster, window)
        pixels = _chosen(stored, self._bands)
        tests = [
            self._raster.read_mask_band(*window),
            is_measured(pixels),
            self._fill.is_imagery(window, pixels) if self._imagery.blank_fill else None,
        ]
        if self._nodata is not None:
            # One dark channel at the nodata value is still imagery.
            tests.append(np.logical_or.reduce([band != self._nodata for band in pixels.T]).T)
        if self._has_alpha and not stored[..., -1].all() and self._alpha_is_transparency:
            tests.append(stored[..., -1] > 0)
        return pixels, all_valid(*tests)

    @cached_property
    def _alpha_is_transparency(self) -> bool:
        """True alpha is nearly constant, whereas an infrared band that is labelled alpha varies."""
        alpha = np.concatenate(
            [_read_stored(self._raster, probe)[..., -1].ravel() for probe in self._probes()]
        )
        visible = alpha[alpha > 0]
        return not visible.size or bool(np.mean(visible == visible.max()) > 0.5)

    def _valid_values(self, windows: list[Window]) -> np.ndarray:
        blocks = (self._read_values(window) for window in windows)
        return np.concatenate([p.reshape(-1, p.shape[2]) if v is None else p[v] for p, v in blocks])

    def _probes(self) -> list[Window]:
        def spread(size: int) -> list[tuple[int, int]]:
            count = min(-(-size // PROBE_PX), PROBES_PER_SIDE)
            length = min(size, PROBE_PX)
            return [(int(start), length) for start in np.linspace(0, size - length, count)]

        spans = itertools.product(spread(self.grid.height), spread(self.grid.width))
        return [(top, left, height, width) for (top, height), (left, width) in spans]


def _read_stored(raster: Raster, window: Window) -> np.ndarray:
    stored = raster.read(*window)
    return stored if raster.palette is None else raster.palette[stored[..., 0]]


def _chosen(stored: np.ndarray, bands: list[int]) -> np.ndarray:
    return stored if bands == list(range(stored.shape[2])) else stored.take(bands, axis=2)


def _read_bands(raster: Raster, bands: list[int], window: Window) -> np.ndarray:
    return _chosen(_read_stored(raster, window), bands)
