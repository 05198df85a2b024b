"""Road lines cut into short straight pieces, which can be judged one by one and put together again."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from roadseg.arrays import Bytes, Flags
from roadseg.geo.grid import Reader
from roadseg.roads.graph.ground import Ground
from roadseg.roads.graph.network import Indices, Places, Shapes, as_pairs
from roadseg.roads.graph.routes import noded_links

_PLACES_AT_ONCE = 50_000
_BLOCK_PX = 512


class Pairs(NamedTuple):
    """Places and the pieces near them, in order of place and then of distance."""

    place: Indices
    piece: Indices
    offset: Places
    """From the place to the nearest point of the piece."""

    def where(self, kept: Flags) -> "Pairs":
        return Pairs(self.place[kept], self.piece[kept], self.offset[kept])

    def nearest(self) -> "Pairs":
        return self.where(np.diff(self.place, prepend=-1) > 0)


class Pieces:
    def __init__(self, places: Places, links: Indices, lines: Indices, step_m: float) -> None:
        """Cuts the links between the places into pieces of at most `step_m`. `lines` tells whose each is."""
        starts, stops = places[links].T
        counts = np.ceil(np.abs(stops - starts) / step_m).astype(np.intp)
        link = np.repeat(np.arange(len(links)), counts)
        number = np.arange(len(link)) - np.repeat(np.cumsum(counts) - counts, counts)
        is_inner = number > 0
        cuts = (starts[link] + (stops - starts)[link] * number / counts[link])[is_inner]
        first = np.where(is_inner, len(places) + np.cumsum(is_inner) - 1, links[link, 0])
        last = np.where(number == counts[link] - 1, links[link, 1], np.roll(first, -1))
        self.places = np.concatenate([places, cuts])
        self.vertex_count = len(places)
        """The lines' own vertices come first among the places."""
        self.links = np.column_stack([first, last])
        self.lines = lines[link]
        self.step_m = step_m
        steps = np.diff(self.places[self.links])[:, 0]
        self.lengths = np.abs(steps)
        self.directions = steps / self.lengths
        self.middles = self.places[first] + steps / 2

    @classmethod
    def of(cls, lines_m: Shapes, step_m: float) -> "Pieces":
        """Lines are joined wherever they meet, and a line that is drawn twice counts once."""
        places, links = noded_links(lines_m)
        middles = shapely.points(as_pairs(places[links].mean(axis=1)))
        lines = shapely.STRtree(lines_m).nearest(middles) if len(links) else np.empty(0, np.intp)
        return cls(places, links, lines, step_m)

    @classmethod
    def as_drawn(cls, lines_m: Shapes, step_m: float) -> "Pieces":
        """With every vertex exactly where it was, and no line joined to another."""
        xy, line = shapely.get_coordinates(lines_m, return_index=True)
        starts = np.flatnonzero(line[1:] == line[:-1])
        return cls(xy @ np.array([1, 1j]), np.column_stack([starts, starts + 1]), line[starts], step_m)

    def near(self, places: Places, radius_m: float) -> Iterator[Pairs]:
        """In batches, which bound the memory. All of a place's pairs are in one batch."""
        for start in range(0, len(places), _PLACES_AT_ONCE):
            tree = KDTree(as_pairs(places[start : start + _PLACES_AT_ONCE]))
            found = tree.sparse_distance_matrix(self._tree, radius_m + self.step_m / 2, output_type="ndarray")
            place, piece = found["i"] + start, found["j"]
            apart, half = places[place] - self.middles[piece], self.lengths[piece] / 2
            along = (apart * self.directions[piece].conj()).real.clip(-half, half)
            offset = along * self.directions[piece] - apart
            order = np.lexsort((np.abs(offset), place))
            yield Pairs(place[order], piece[order], offset[order]).where(np.abs(offset[order]) <= radius_m)

    def shapes(self, chosen: Flags | slice = slice(None)) -> Shapes:
        return np.asarray(shapely.linestrings(as_pairs(self.places[self.links[chosen]])), object)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(as_pairs(self.middles))


def values_at(reader: Reader, ground: Ground, places: Places) -> tuple[Bytes, Flags]:
    """A one-channel map's values at some places, and which are valid. Only their blocks are read."""
    grid = reader.grid
    columns, rows = (np.floor(axis).astype(np.intp) for axis in ground.to_pixels(places))
    valid = (columns >= 0) & (columns < grid.width) & (rows >= 0) & (rows < grid.height)
    values = np.zeros(len(places), np.uint8)
    blocks = rows // _BLOCK_PX * grid.width + columns // _BLOCK_PX
    inside = np.flatnonzero(valid)[np.argsort(blocks[valid])]
    for own in np.split(inside, np.flatnonzero(np.diff(blocks[inside], prepend=-1)))[1:]:
        top, left = int(rows[own].min()), int(columns[own].min())
        y, x = rows[own] - top, columns[own] - left
        block, known = reader.read(top, left, int(y.max()) + 1, int(x.max()) + 1)
        values[own] = block[y, x]
        valid[own] = True if known is None else known[y, x]
    return values, valid
