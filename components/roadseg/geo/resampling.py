"""Views of a reader on another grid. A pixel's value does not depend on the window that it is read in."""

import cv2
import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.geo.grid import Grid, Points, Reader, with_validity

# The most source pixels a side that are held at once, however much a view shrinks them.
PIECE_PX = 2048
# Another CRS bends a grid so little over this distance that straight lines between samples are exact.
MESH_PX = 64


def resampled(source: Reader, grid: Grid, interpolate: bool = True) -> Reader:
    """Where both grids are georeferenced they are matched on the ground; otherwise edge to edge.

    Class numbers need `interpolate=False`.
    """
    return source if grid == source.grid else _View(source, grid, interpolate)


class _View:
    def __init__(self, source: Reader, grid: Grid, interpolate: bool) -> None:
        self.grid = grid
        self._interpolate = interpolate
        self._source = source
        centre = np.array([grid.width / 2, grid.height / 2])
        start, *ends = self._locate(centre + np.array([[0, 0], [1, 0], [0, 1]]))
        self._steps = np.linalg.norm(ends - start, axis=1)  # source pixels per pixel, across and down
        self._blur_px = int(self._steps.min() + 0.5) | 1
        self._piece_px = max(int(PIECE_PX / max(self._steps.max(), 1)), 1)

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        bands = self._source.read(0, 0, 1, 1)[0].shape[2:]
        pixels, valid = np.zeros((height, width, *bands), np.uint8), np.zeros((height, width), bool)
        for row, column, rows, columns in Grid(height, width).blocks(self._piece_px):
            piece = np.s_[row : row + rows, column : column + columns]
            self._fill(top + row, left + column, pixels[piece], valid[piece])
        return with_validity(pixels, valid)

    def _fill(self, top: int, left: int, pixels: Bytes, valid: Flags) -> None:
        x, y = self._source_positions(top, left, *valid.shape)
        size = self._source.grid
        inside = (x >= -0.5) & (x < size.width - 0.5) & (y >= -0.5) & (y < size.height - 0.5)
        if not inside.any():
            return
        margin = self._blur_px // 2 + 2
        x0, x1 = max(int(x.min()) - margin, 0), min(int(x.max()) + margin, size.width)
        y0, y1 = max(int(y.min()) - margin, 0), min(int(y.max()) + margin, size.height)
        block, known = self._source.read(y0, x0, y1 - y0, x1 - x0)
        # Rounded first, so that the subtraction is exact and every window samples the same spot.
        maps = [(np.rint(axis * 32) / 32 - start).astype(np.float32) for axis, start in ((x, x0), (y, y0))]

        def sample(values: np.ndarray) -> np.ndarray:
            if not self._interpolate:
                rows, columns = (np.floor(axis + 0.5).astype(int) for axis in reversed(maps))
                return np.asarray(values[rows.clip(0, y1 - y0 - 1), columns.clip(0, x1 - x0 - 1)])
            # Averaging first keeps thin roads from vanishing between samples.
            smooth = cv2.blur(values, (self._blur_px,) * 2) if self._blur_px > 1 else values
            return cv2.remap(smooth, maps[0], maps[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

        pixels[:] = sample(block).reshape(pixels.shape)
        valid[:] = inside
        if known is not None:
            share = sample(known * np.uint8(255)) / np.float32(255)
            valid &= share > 0.25
            # Nodata is stored as 0 and would darken the pixels beside it.
            pixels[:] = np.minimum(np.rint(pixels.T / np.maximum(share.T, 0.25)), 255).T

    def _source_positions(self, top: int, left: int, height: int, width: int) -> list[np.ndarray]:
        """Column and row in the source of each pixel's centre, where 0 is the first pixel's centre."""
        knots, weights = [], []
        for start, count in ((left, width), (top, height)):
            cell, share = np.divmod(np.arange(start, start + count) + 0.5, MESH_PX)
            knots.append(np.arange(cell[0], cell[-1] + 2) * MESH_PX)
            weights.append(((cell - cell[0]).astype(int), share / MESH_PX))
        mesh = np.stack(np.meshgrid(*knots), axis=2)
        located = self._locate(mesh.reshape(-1, 2)).reshape(mesh.shape) - 0.5
        (column, across), (row, down) = weights
        lines = [axis[:, column] + np.diff(axis)[:, column] * across for axis in np.moveaxis(located, 2, 0)]
        return [line[row] + np.diff(line, axis=0)[row] * down[:, None] for line in lines]

    def _locate(self, pixels: Points) -> Points:
        source, grid = self._source.grid, self.grid
        if source.crs and grid.crs:
            return grid.located_in(source, pixels)
        return np.asarray(pixels * (source.width / grid.width, source.height / grid.height))
