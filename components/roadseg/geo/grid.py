"""A raster's pixels and where they lie on the ground."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from roadseg.arrays import Bytes, Flags
from roadseg.errors import InputError
from roadseg.geo.bend import Bend

if TYPE_CHECKING:
    from affine import Affine
    from pyproj import Transformer

LON_LAT = "OGC:CRS84"
# Networks shrug off a smaller difference of scale, so it is not worth the blur of resampling.
SCALE_TOLERANCE = 1.15
# Coarser imagery holds too little of what a network looks for.
MAX_ENLARGEMENT = 8
COLUMN_BLOCK_PIXELS = 2**22
_COLUMN_STEP_PX = 512
# Tools round coordinates, and disagree on whether they mean a pixel's centre or its corner.
SAME_PLACE_PX = 0.75

Points = NDArray[np.float64]  # N x 2, x then y
Window = tuple[int, int, int, int]  # top, left, height, width


@dataclass(frozen=True)
class Grid:
    height: int
    width: int
    crs: str | None = None
    """As WKT. Only a grid with a CRS is georeferenced, and it has a transform too."""
    transform: "Affine | None" = None
    """Without a CRS, as from a lone world file, it is only handed on to the image's maps."""
    bend: Bend | None = None
    """What the transform misses, if control points or RPCs place the grid on a curve."""

    @cached_property
    def metres_per_pixel(self) -> NDArray[np.float64]:
        """The 2 x 2 matrix from a step in (column, row) to metres (east, north), at the centre."""
        from pyproj import Geod

        centre = np.array([self.width / 2, self.height / 2])
        lon, lat = self.to_crs(centre + np.array([[0, 0], [1, 0], [0, 1]]), LON_LAT).T
        bearing, _, metres = Geod(ellps="WGS84").inv(lon[[0, 0]], lat[[0, 0]], lon[1:], lat[1:])
        return np.array([np.sin(np.radians(bearing)) * metres, np.cos(np.radians(bearing)) * metres])

    @property
    def resolution_m(self) -> float | None:
        """The side of a square with one pixel's ground area, or None without a georeference."""
        return math.sqrt(abs(np.linalg.det(self.metres_per_pixel))) if self.crs else None

    def to_crs(self, pixels: Points, crs: str) -> Points:
        """Map coordinates of (column, row) points, where (0, 0) is the first pixel's outer corner."""
        assert self.crs and self.transform
        own = _apply(self.transform, pixels)
        own = self.bend.apply(own) if self.bend else own
        return np.column_stack(transformer(self.crs, crs).transform(*own.T))

    def from_crs(self, points: Points, crs: str) -> Points:
        assert self.crs and self.transform
        own = np.column_stack(transformer(crs, self.crs).transform(*points.T))
        return _apply(~self.transform, self.bend.undo(own) if self.bend else own)

    def outline(self, crs: str, margin_px: float = 0, points_per_side: int = 8) -> Points:
        """Points round the edge, which may be curved in another CRS."""
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
        ring = np.linspace(corners[:-1], corners[1:], points_per_side, endpoint=False, axis=1).reshape(-1, 2)
        return self.to_crs(ring * (np.array([self.width, self.height]) + 2 * margin_px) - margin_px, crs)

    def window(self, top: int, left: int, height: int, width: int) -> "Grid":
        if self.transform is None:
            return Grid(height, width)
        moved = self.transform @ self.transform.translation(left, top)
        return replace(self, height=height, width=width, transform=moved)

    def blocks(self, side_px: int) -> Iterator[Window]:
        """Windows that cover the grid once, row by row."""
        for top in range(0, self.height, side_px):
            for left in range(0, self.width, side_px):
                yield top, left, min(side_px, self.height - top), min(side_px, self.width - left)

    def column_blocks(self) -> Iterator[Window]:
        """Windows of the full height, left to right: the order of both submission formats."""
        step = max(COLUMN_BLOCK_PIXELS // self.height // _COLUMN_STEP_PX, 1) * _COLUMN_STEP_PX
        for left in range(0, self.width, step):
            yield 0, left, self.height, min(step, self.width - left)

    def located_in(self, other: "Grid", pixels: Points) -> Points:
        """Where (column, row) points lie on another grid. Both are georeferenced."""
        assert other.crs
        return other.from_crs(self.to_crs(pixels, other.crs), other.crs)

    def coincides_with(self, other: "Grid") -> bool:
        """Whether the two have one size and, if both are georeferenced, one place."""
        if (self.height, self.width) != (other.height, other.width):
            return False
        if self == other or not (self.crs and other.crs):
            return True
        return bool(np.abs(self.located_in(other, self.corners) - self.corners).max() <= SAME_PLACE_PX)

    @property
    def corners(self) -> Points:
        return np.array([[0, 0], [self.width, 0], [self.width, self.height], [0, self.height]], np.float64)

    def at_resolution(self, resolution_m: float | None) -> "Grid":
        """The same extent in square pixels of that ground size; this grid if it is close or has no CRS."""
        if resolution_m is None or not (self.crs and self.transform):
            return self
        scale_x, scale_y = np.linalg.norm(self.metres_per_pixel, axis=0) / resolution_m
        if max(scale_x, scale_y, 1 / scale_x, 1 / scale_y) <= SCALE_TOLERANCE:
            return self
        return self.scaled(scale_y, scale_x)

    def scaled(self, down: float, across: float) -> "Grid":
        """The same extent in that many times the rows and the columns."""
        height, width = max(round(self.height * down), 1), max(round(self.width * across), 1)
        if self.transform is None:
            return Grid(height, width)
        stretch = self.transform.scale(self.width / width, self.height / height)
        return replace(self, height=height, width=width, transform=self.transform @ stretch)


class Reader(Protocol):
    """An image or mask that is read window by window, from any thread."""

    @property
    def grid(self) -> Grid: ...

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        """The pixels of a window inside the grid, and which are valid (None: all). The others are 0."""


@dataclass(frozen=True)
class ArrayReader:
    """An image or mask in memory, as a Reader."""

    pixels: Bytes
    valid: Flags | None = None

    @property
    def grid(self) -> Grid:
        return Grid(self.pixels.shape[0], self.pixels.shape[1])

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        window = np.s_[top : top + height, left : left + width]
        return with_validity(self.pixels[window], None if self.valid is None else self.valid[window])


@dataclass(frozen=True)
class ValidWhere:
    """One reader, valid only where another is too."""

    source: Reader
    other: Reader

    @property
    def grid(self) -> Grid:
        return self.source.grid

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        values, valid = self.source.read(top, left, height, width)
        return with_validity(values, all_valid(valid, self.other.read(top, left, height, width)[1]))


def all_valid(*tests: Flags | None) -> Flags | None:
    """The pixels that are valid in every mask. None stands for a mask that is valid everywhere."""
    applied = [test for test in tests if test is not None]
    return reduce(np.logical_and, applied) if applied else None


def with_validity(pixels: Bytes, valid: Flags | None) -> tuple[Bytes, Flags | None]:
    """A window in the form that `Reader.read` returns."""
    if valid is None or valid.all():
        return pixels, None
    return pixels * (valid if pixels.ndim == 2 else valid[..., None]), valid


@lru_cache(maxsize=64)
def transformer(source_crs: str, target_crs: str) -> "Transformer":
    from pyproj import CRS, Transformer
    from pyproj.exceptions import ProjError

    try:
        return Transformer.from_crs(source_crs, target_crs, always_xy=True)
    except ProjError:
        raise InputError(
            f"Coordinates cannot be converted between '{CRS(source_crs).name}' and '{CRS(target_crs).name}'. "
            "Give images and labels a CRS that places them on Earth."
        ) from None


def _apply(transform: "Affine", points: Points) -> Points:
    matrix = np.reshape(tuple(transform)[:6], (2, 3))
    return points @ matrix[:, :2].T + matrix[:, 2]
