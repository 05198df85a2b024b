"""Read a road map block by block into a Network.

The map is thinned on cells of a few pixels. Every step looks a bounded distance around it, and each
block is read with that much margin, so the result is the same wherever the blocks' seams fall.
"""

import itertools
import math
from typing import NamedTuple

import cv2
import numpy as np

from roadseg.arrays import Bytes
from roadseg.geo.grid import Reader
from roadseg.roads.graph import thinning
from roadseg.roads.graph.ground import Ground
from roadseg.roads.graph.network import Indices, Network, Numbers, Places, components, group_means
from roadseg.roads.metrics import road_pixels
from roadseg.settings.graph import GraphSettings
from roadseg.threads import thread_pool

BLOCK_PX = 2048
_THREADS = 2
_SECTIONS_AT_ONCE = 512
_SQUARE = 4  # The cells of one line in a square of this side become one point.


class _Piece(NamedTuple):
    """A block's points, and its links, which may end in a neighbour. Ids hold across blocks."""

    ids: Indices
    places: Places
    widths_m: Numbers
    confidences: Numbers
    links: Indices


class Skeleton:
    def __init__(self, ground: Ground, threshold: float, settings: GraphSettings) -> None:
        self.ground, self.threshold = ground, threshold
        self.cell_px = ground.cell_px
        self.rounds = max(math.ceil(settings.max_width_m / 2 / ground.cell_m), 8)
        self.hole_cells = settings.hole_m / (self.cell_px * ground.pixel_m)
        reach = thinning.reach(self.rounds) + self.hole_cells.max()
        self.margin = _SQUARE * (math.ceil(reach / _SQUARE) + 3)
        self.size_px = np.array([ground.grid.height, ground.grid.width])
        self.shape = -(-self.size_px // self.cell_px)

    def read(self, road_map: Reader) -> Network:
        side = BLOCK_PX // max(self.cell_px.max(), 2) // _SQUARE * _SQUARE

        def trace_block(corner: tuple[int, ...]) -> _Piece:
            core = np.array([corner, np.add(corner, side)])
            origin = np.maximum(core[0] - self.margin, 0)
            start = origin * self.cell_px
            stop = np.minimum((core[1] + self.margin) * self.cell_px, self.size_px)
            values, _ = road_map.read(*start.tolist(), *(stop - start).tolist())
            return self._trace(values, origin, core)

        corners = itertools.product(*(range(0, cells, side) for cells in self.shape))
        with thread_pool(_THREADS) as pool:
            pieces = pool.map(trace_block, corners)
            ids, places, widths_m, confidences, links = map(np.concatenate, zip(*pieces, strict=True))
        order = np.argsort(ids)
        links = np.searchsorted(ids[order], links[np.lexsort(links.T)])
        return Network(places[order], widths_m[order], confidences[order], links, np.zeros(len(links), bool))

    def _trace(self, values: Bytes, origin: Indices, core: Indices) -> _Piece:
        cells, links = _link_cells(thinning.thin(self._road_cells(values), self.rounds))
        cells += origin
        passing = np.bincount(links.ravel(), minlength=len(cells)) == 2
        squares = cells // _SQUARE
        within = passing[links].all(axis=1) & (squares[links[:, 0]] == squares[links[:, 1]]).all(axis=1)
        point_of_cell = components(links[within], len(cells))
        y, x = ((cells + 0.5) * self.cell_px).T
        places = group_means(point_of_cell, self.ground.to_metres(x, y))
        links = point_of_cell[links[~within]]

        first_cells = cells[np.unique(point_of_cell, return_index=True)[1]]
        ids = first_cells[:, 0] * self.shape[1] + first_cells[:, 1]
        own = ((first_cells >= core[0]) & (first_cells < core[1])).all(axis=1)
        sections = np.stack([places, _normals(places, links)])[:, own]
        framed = np.pad(values, 1)
        batches = np.array_split(sections, own.sum() // _SECTIONS_AT_ONCE + 1, axis=1)
        parts = (self._cross_sections(framed, origin * self.cell_px - 1, *batch) for batch in batches)
        middles, widths_m, confidences = map(np.concatenate, zip(*parts, strict=True))
        return _Piece(ids[own], middles, widths_m, confidences, ids[links[own[links[:, 0]]]])

    def _road_cells(self, values: Bytes) -> Bytes:
        """Any road pixel makes its cell road, which keeps the thinnest lines whole."""
        highest = np.asarray(cv2.dilate(values, np.ones(self.cell_px, np.uint8), anchor=(0, 0)), np.uint8)
        road = road_pixels(highest[:: self.cell_px[0], :: self.cell_px[1]], self.threshold)
        background = np.pad(~road, 1, constant_values=True).view(np.uint8)
        outlines, nesting = cv2.findContours(background, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        rows, columns = self.hole_cells
        for outline, (*_, parent) in zip(outlines, nesting[0].tolist(), strict=True):
            _, _, width, height = cv2.boundingRect(outline)
            if parent < 0 and height <= rows and width <= columns:
                cv2.drawContours(background, [outline], 0, 0, cv2.FILLED)
        return np.asarray(1 - background[1:-1, 1:-1], np.uint8)

    def _cross_sections(
        self, framed: Bytes, origin_px: Indices, places: Places, normals: Places
    ) -> tuple[Places, Numbers, Numbers]:
        """The road's middle, width and mean probability across each place, from the map's own pixels."""
        per_cell = 3
        step_m = self.ground.cell_m / per_cell
        offsets = (np.arange(self.rounds * per_cell, dtype=np.float32) + 0.5) * np.float32(step_m)
        offsets = np.stack([offsets, -offsets])
        maps = []
        pixels = zip(
            self.ground.to_pixels(places), self.ground.to_pixels(normals), origin_px[::-1], strict=True
        )
        for centre, direction, start in pixels:
            # Whole pixels are split off, so that float32 rounds alike in every block.
            whole, part = np.divmod(centre[:, None, None], 1)
            moved = np.floor(direction.astype(np.float32)[:, None, None] * offsets + part.astype(np.float32))
            maps.append(moved.astype(np.int32) + (whole - start).astype(np.int32))
        x, y = maps[0].clip(0, framed.shape[1] - 1), maps[1].clip(0, framed.shape[0] - 1)
        samples = framed.ravel().take(y * framed.shape[1] + x)  # Points x 2 sides x offsets.

        road = road_pixels(samples, self.threshold)
        # A thin road may lie up to a cell from its skeleton, so the first cell never ends the section.
        road[..., per_cell:] = np.logical_and.accumulate(road[..., per_cell:], axis=2)
        counts = road.sum(axis=2)
        total = counts.sum(axis=1)
        shifts = (counts[:, 0] - counts[:, 1]) * step_m / 2
        # A lopsided cross-section has run into a side road, and one with no end into a crossing road.
        lopsided = np.abs(shifts) > 1.5 * self.ground.cell_m
        widths_m = np.where(lopsided, 2 * counts.min(axis=1), total.clip(1)) * step_m
        widths_m[road[..., -1].all(axis=1) | (widths_m == 0)] = np.nan
        means = (samples * road).sum(axis=(1, 2)) / np.maximum(total, 1)
        return places + shifts * ~lopsided * normals, widths_m, np.where(total, means, samples[:, 0, 0]) / 255


def _link_cells(lines: Bytes) -> tuple[Indices, Indices]:
    """Cells as (row, column), and the pairs that touch, less diagonals that only cut a corner."""
    flat = np.pad(lines, 1).view(bool).ravel()
    row = lines.shape[1] + 2
    at = np.flatnonzero(flat)
    east, south, west = flat[at + 1], flat[at + row], flat[at - 1]
    touching = {
        1: east,
        row: south,
        row + 1: flat[at + row + 1] & ~east & ~south,
        row - 1: flat[at + row - 1] & ~west & ~south,
    }
    links = np.concatenate([at[where, None] + [0, offset] for offset, where in touching.items()])
    return np.column_stack(np.divmod(at, row)) - 1, np.searchsorted(at, links)


def _normals(places: Places, links: Indices) -> Places:
    # Squaring doubles the angle, so that a link counts the same from either end.
    doubled = np.zeros(len(places), np.complex128)
    np.add.at(doubled, links, np.diff(places[links]) ** 2)
    return np.asarray(1j * np.exp(0.5j * np.angle(doubled)))
