"""Pack an area with cells that do not overlap, and draw from them in a seeded order."""

import itertools
import random
from bisect import bisect_right
from collections.abc import Iterator

import shapely

from roadseg.data.area.mercator import Cell, stretch
from roadseg.errors import InputError

# Map units. Keeps rounding errors along an edge from counting as ground outside the area.
_SLACK = 1e-4
MAX_ROWS = 500_000


class Packing:
    """Every cell lies wholly inside the ground. Memory grows with the rows, not with the cells."""

    def __init__(self, ground: shapely.Geometry, resolution_m: float, side_px: int) -> None:
        parts = [part for part in shapely.get_parts(ground) if part.area]
        if sum(part.bounds[3] - part.bounds[1] for part in parts) > MAX_ROWS * resolution_m * side_px:
            raise InputError(
                f"The area is over {MAX_ROWS:,} samples from north to south. Choose a smaller one, or raise "
                "area.tile_px."
            )
        runs = [run for part in parts for run in _runs(part, resolution_m, side_px)]
        self._first_cells = [cell for cell, _ in runs]
        self._starts = [0, *itertools.accumulate(length for _, length in runs)]

    def __len__(self) -> int:
        return self._starts[-1]

    def shuffled(self, seed: int) -> Iterator[Cell]:
        """A Fisher-Yates shuffle done as it is read, so a larger count extends a smaller one's samples."""
        generator = random.Random(seed)
        moved: dict[int, int] = {}
        for position in range(len(self)):
            other = generator.randrange(position, len(self))
            yield self._cell(moved.get(other, other))
            moved[other] = moved.pop(position, position)

    def _cell(self, index: int) -> Cell:
        run = bisect_right(self._starts, index) - 1
        first = self._first_cells[run]
        left = first.left + (index - self._starts[run]) * first.pixel * first.side_px
        return Cell(left, first.top, first.pixel, first.side_px)


def _runs(polygon: shapely.Polygon, resolution_m: float, side_px: int) -> Iterator[tuple[Cell, int]]:
    """The first cell and the length of each unbroken row of cells."""
    left, bottom, right, top = polygon.bounds
    while True:
        # Each row has its own pixel size, which holds the ground resolution at any latitude.
        pixel = resolution_m * stretch(top - resolution_m * side_px * stretch(top) / 2)
        side = pixel * side_px
        if top - side < bottom - _SLACK:
            return
        outside = shapely.box(left, top - side + _SLACK, right, top - _SLACK).difference(polygon)
        blocked = sorted(part.bounds[::2] for part in shapely.get_parts(outside) if not part.is_empty)
        start = left
        for blocked_from, blocked_to in [*blocked, (right, right)]:
            if (length := int((blocked_from - start + _SLACK) // side)) > 0:
                yield Cell(start, top, pixel, side_px), length
            start = max(start, blocked_to)
        top -= side
