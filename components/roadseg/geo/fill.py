"""Blank fill: the parts of an image that hold no imagery, though its file does not say so.

Fill is a black or white area that is very large, or that runs along the image's edge and ends sharply.
Overexposed roofs and deep shadows are as even, but they are smaller and fade into their surroundings.
"""

import threading
from collections.abc import Callable
from functools import reduce
from itertools import compress

import cv2
import numpy as np

from roadseg.arrays import Flags
from roadseg.geo.grid import Grid, Window

# Fill is judged in fixed blocks, so that a pixel's verdict does not depend on the window that is read.
BLOCK_PX, HALO_PX = 1024, 256
CACHED_BLOCKS = 256
# An area that holds a square of this side is fill wherever it lies.
LARGE_PX = 255
# The side that is enough for a value that imagery never has: declared nodata, or the zero of deep imagery.
UNMISTAKABLE_PX = 15
# An area at the edge must run along it for this share of the shorter side, or else for LARGE_PX.
# White needs more, as overexposure is far more common than pure black.
ALONG_EDGE_BLACK, ALONG_EDGE_WHITE = 0.1, 0.25
# An area fades if values this near to its own are more common in a ring round it than in the image.
RING_PX, FADING_LEVELS, FADING_SHARE = 3, 48, 0.1
# Lossy compression shifts an even area by a few levels, and ripples through the 16 px blocks at its border.
SHIFT_LEVELS, RIPPLE_LEVELS, RIPPLE_PX, BLUR_PX = 3, 20, 16, 3
# What tools write for nodata in signed and float imagery. Float's extremes serve too.
SENTINELS = (-999, -9999, -99999, -999999, -32767, -32768)
HUGE = 1e20
DEEP_WHITES = (1, 255, 9999, 32767, 65280, 65535)


def is_measured(pixels: np.ndarray) -> Flags | None:
    """Which pixels have no NaN, infinity or customary nodata value in any band. None if all."""
    if pixels.dtype.kind == "u" or max(SENTINELS) < float(pixels.min()) <= float(pixels.max()) < HUGE:
        return None
    return np.asarray(((np.abs(pixels) < np.float64(HUGE)) & ~np.isin(pixels, SENTINELS)).all(axis=2))


class Fill:
    """Finds the fill of one image. `read` gives a window's values, as height x width x bands."""

    def __init__(
        self, read: Callable[[Window], np.ndarray], grid: Grid, *, lossy: bool, nodata: float | None
    ) -> None:
        self._read, self._grid, self._lossy, self._nodata = read, grid, lossy, nodata
        self._blocks: dict[Window, np.ndarray | None] = {}
        self._lock = threading.Lock()

    def is_imagery(self, window: Window, pixels: np.ndarray) -> Flags | None:
        """Which of a window's pixels are not fill. None if all."""
        around = self._read(self._padded(window, 3 * RIPPLE_PX)) if self._lossy else pixels
        if not self._suspects(around):
            return None
        top, left, height, width = window
        valid = np.ones((height, width), bool)
        for y in range(top - top % BLOCK_PX, top + height, BLOCK_PX):
            for x in range(left - left % BLOCK_PX, left + width, BLOCK_PX):
                if (packed := self._block(y, x)) is not None:
                    rows = np.unpackbits(packed[max(top - y, 0) : top + height - y], axis=1)
                    part = rows[:, max(left - x, 0) : left + width - x]
                    valid[max(y - top, 0) :, max(x - left, 0) :][: len(part), : part.shape[1]] = part == 0
        return valid

    def _block(self, top: int, left: int) -> np.ndarray | None:
        """A block's fill as packed bits, or None if it has none."""
        block = top, left, BLOCK_PX, BLOCK_PX
        with self._lock:
            if block not in self._blocks:
                if len(self._blocks) == CACHED_BLOCKS:
                    del self._blocks[next(iter(self._blocks))]
                window = self._padded(block, HALO_PX)
                pixels = self._read(window)
                fill = np.zeros(pixels.shape[:2], bool)
                for value in [] if _is_bilevel(pixels) else self._suspects(pixels):
                    if value <= 0 or not (pixels > value).any():  # Nothing is brighter than white.
                        fill |= self._fill_of(value, pixels, window)
                own = fill[top - window[0] :, left - window[1] :][:BLOCK_PX, :BLOCK_PX]
                self._blocks[block] = np.packbits(own, axis=1) if own.any() else None
            return self._blocks[block]

    def _suspects(self, pixels: np.ndarray) -> list[float]:
        """The values that could be fill here. Any fill reaches the border or shows in a coarse sample."""
        step = UNMISTAKABLE_PX
        inner = pixels[::step, ::step].reshape(-1, pixels.shape[2])
        border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
        values = {0.0, 255.0}
        if pixels.dtype != np.uint8:
            seen = np.concatenate([border, inner])
            even = seen[(seen == seen[:, :1]).all(axis=1), 0]
            negative, counts = np.unique(even[even < 0], return_counts=True)
            values |= {*DEEP_WHITES, *negative[counts.argsort()[-1:]].tolist()}
        if self._nodata is not None and not self._lossy:
            values.discard(self._nodata)  # The file marks those pixels exactly.
        return [
            value
            for value in values
            if _distance(border, value).min() <= (RIPPLE_LEVELS if self._lossy else 0)
            or (_distance(inner, value) <= self._tolerance).sum()
            >= (self._large_px(value, pixels) // step) ** 2
        ]

    @property
    def _tolerance(self) -> int:
        return SHIFT_LEVELS if self._lossy else 0

    def _large_px(self, value: float, pixels: np.ndarray) -> int:
        unmistakable = value == self._nodata or (pixels.dtype != np.uint8 and value <= 0)
        return UNMISTAKABLE_PX if unmistakable else LARGE_PX

    def _fill_of(self, value: float, pixels: np.ndarray, window: Window) -> Flags:
        distance = _distance(pixels, value)
        even = distance <= self._tolerance
        if even.all():
            return even
        large = _holds_square(even, self._large_px(value, pixels))
        edge = np.zeros_like(even)
        for side in self._edges(window):
            edge[side] = True
            if self._lossy:  # A collar of a few pixels is all ripples.
                even[side] |= cv2.blur(distance[side], (1, RIPPLE_PX - 1)).ravel() <= RIPPLE_LEVELS
        areas = cv2.connectedComponents(even.view(np.uint8), connectivity=4)[1]
        share = ALONG_EDGE_WHITE if value > 0 else ALONG_EDGE_BLACK
        needed_px = min(share * min(self._grid.height, self._grid.width), LARGE_PX)
        along_edge = np.flatnonzero(np.bincount(areas[edge & even]) >= needed_px)
        is_certain = value == self._nodata or pixels.dtype != np.uint8
        if not large.any() and not any(
            is_certain or _ends_sharply(areas == area, distance) for area in along_edge
        ):
            return np.zeros_like(even)
        # Once a value is known to be fill, its smallest corners are fill too.
        fill = _joined_to(large | edge, even)
        if not self._lossy:
            return fill
        fill = _with_ripples(fill, distance)
        # The tip of a collar runs on along the edge, too thin to keep its colour.
        return _grown(fill | (edge & _grown(fill & edge, RIPPLE_PX)), BLUR_PX)

    def _edges(self, window: Window) -> list[tuple[int | slice, ...]]:
        """Indices of those of a window's sides that lie on the image's edge."""
        top, left, height, width = window
        sides: list[tuple[int | slice, ...]] = [(0,), (-1,), (slice(None), 0), (slice(None), -1)]
        reached = [top == 0, top + height == self._grid.height, left == 0, left + width == self._grid.width]
        return list(compress(sides, reached))

    def _padded(self, window: Window, margin_px: int) -> Window:
        top, left, height, width = window
        y, x = max(top - margin_px, 0), max(left - margin_px, 0)
        bottom = min(top + height + margin_px, self._grid.height)
        return y, x, bottom - y, min(left + width + margin_px, self._grid.width) - x


def _distance(pixels: np.ndarray, value: float) -> np.ndarray:
    """How many levels each pixel's furthest band is from the value, up to 255."""
    bands = np.moveaxis(pixels, -1, 0)
    if pixels.dtype != np.uint8:
        return np.asarray(reduce(np.logical_or, (band != value for band in bands)) * np.uint8(255))
    return np.asarray(reduce(np.maximum, bands) if value == 0 else 255 - reduce(np.minimum, bands))


def _is_bilevel(pixels: np.ndarray) -> bool:
    """Whether this is a drawing in black and white, where both are part of the picture."""
    samples = (pixels[::UNMISTAKABLE_PX], pixels)  # The first is quick, and rules out any photograph.
    return all(((part == 0) | (part == 255)).all() for part in samples) and pixels.min() != pixels.max()


def _holds_square(even: Flags, side_px: int) -> Flags:
    """The centres of the squares that are even throughout."""
    sums = cv2.boxFilter(
        even.view(np.uint8), cv2.CV_32S, (side_px, side_px), normalize=False, borderType=cv2.BORDER_CONSTANT
    )
    return np.asarray(sums == side_px**2)


def _grown(area: Flags, by_px: int) -> Flags:
    return np.asarray(cv2.dilate(area.view(np.uint8), np.ones((2 * by_px + 1,) * 2, np.uint8)) > 0)


def _joined_to(seeds: Flags, areas: Flags) -> Flags:
    """The connected areas that hold a seed."""
    count, found = cv2.connectedComponents(areas.view(np.uint8), connectivity=4)
    labels, kept = np.asarray(found, np.int32), np.zeros(count, bool)
    kept[labels[seeds & areas]] = True
    return np.asarray(kept[labels])


def _ends_sharply(area: Flags, distance: np.ndarray) -> bool:
    # A lossless file may have been a JPEG before.
    area = _with_ripples(area, distance)
    if np.median(distance[area]) > SHIFT_LEVELS:
        return False
    area = _grown(area, 1)
    near, imagery = distance <= FADING_LEVELS, distance > RIPPLE_LEVELS
    ring = near[_grown(area, RING_PX) & ~area]
    usual = near[imagery].mean() if imagery.any() else 0
    return bool(np.count_nonzero(ring) <= (usual + FADING_SHARE) * ring.size)


def _with_ripples(area: Flags, distance: np.ndarray) -> Flags:
    ripples = _grown(area, RIPPLE_PX) & (cv2.blur(distance, (3, 3)) <= RIPPLE_LEVELS)
    return _joined_to(area, area | ripples)
