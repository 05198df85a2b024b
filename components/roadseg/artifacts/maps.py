"""One 8-bit map on an image's grid, read and written block by block.

A map is height x width or, if it has several channels, height x width x channels. It is a grey PNG where that
loses nothing. One that is georeferenced, has nodata or several channels, or is too large to hold, is a
Cloud-Optimized GeoTIFF. Nodata is then a mask band, as every value from 0 to 255 has a meaning.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from roadseg import storage
from roadseg.arrays import Bytes, Flags, Floats
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, Reader, Window, with_validity
from roadseg.geo.opening import open_raster
from roadseg.geo.raster import Raster
from roadseg.paths import stays_inside

if TYPE_CHECKING:
    from roadseg.geo.tile_writer import TileWriter

BLOCK_PX = 2048
_HELD_PIXELS = 4096**2


def blocks(grid: Grid, channels: int = 1) -> Iterator[Window]:
    """Windows that cover the grid, each small enough to hold."""
    return grid.blocks(BLOCK_PX if channels == 1 else BLOCK_PX // 4)


def check_whole_size(name: str, grid: Grid) -> None:
    """For the tasks that judge an image as a whole, and so hold it in memory."""
    if grid.height * grid.width > _HELD_PIXELS:
        raise InputError(
            f"{name} has {grid.width} x {grid.height} pixels, and the limit for labels in a CSV is "
            f"{_HELD_PIXELS:,}. Shrink it, or cut it into several images."
        )


def read_whole(reader: Reader) -> tuple[Bytes, Flags | None]:
    return reader.read(0, 0, reader.grid.height, reader.grid.width)


def as_map(probabilities: Floats) -> Bytes:
    """From height x width x channels of 0..1. A lone channel loses its axis."""
    return as_bytes(probabilities[..., 0] if probabilities.shape[2:] == (1,) else probabilities, 255)


def highest(values: np.ndarray) -> Bytes:
    """The highest of each pixel's channels."""
    return np.asarray(reduce(np.maximum, np.moveaxis(np.atleast_3d(values), 2, 0)), np.uint8)


def as_bytes(values: Floats, factor: float = 1) -> Bytes:
    """Scaled and rounded in one pass. OpenCV limits the channels of an array, so it gets them as columns."""
    rows = cv2.convertScaleAbs(values.reshape(len(values), -1), alpha=factor)
    return np.asarray(rows, np.uint8).reshape(values.shape)


@contextmanager
def open_map(uri: storage.Uri) -> Iterator[Reader]:
    with open_raster(uri) as raster:
        yield _MapReader(raster)


class _MapReader:
    def __init__(self, raster: Raster) -> None:
        self.grid = raster.grid
        self._raster = raster

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        values = self._raster.read(top, left, height, width)
        valid = self._raster.read_mask_band(top, left, height, width)
        return with_validity(values[..., 0] if self._raster.band_count == 1 else values, valid)


class MapWriter:
    """Takes each block of a map once, in any order. Use it through `write_map`."""

    def __init__(self, folder: Path, grid: Grid, stack: ExitStack, png: bool, palette: Bytes | None) -> None:
        self.file = ""
        """The finished file's name, relative to the folder."""
        self._folder, self._grid, self._stack, self._png = folder, grid, stack, png
        self._held: list[tuple[int, int, Bytes]] = []
        self._tiles: TileWriter | None = None
        self._channels = 1
        self._palette = palette

    def write(self, top: int, left: int, values: Bytes, valid: Flags | None = None) -> None:
        values, valid = with_validity(values, valid)
        self._channels = np.atleast_3d(values).shape[2]
        nodata = None if self._png else valid
        large = self._grid.height * self._grid.width > _HELD_PIXELS
        placed = not self._png and self._grid.transform is not None
        if self._tiles or large or placed or nodata is not None or self._channels > 1:
            self._spill().write(top, left, values, nodata)
        else:
            self._held.append((top, left, values.copy()))

    def _spill(self) -> "TileWriter":
        if self._tiles is None:
            from roadseg.geo.tile_writer import TileWriter

            self._tiles = self._stack.enter_context(
                closing(TileWriter(self._folder, self._grid, self._channels, self._palette))
            )
            while self._held:
                self._tiles.write(*self._held.pop(), None)
        return self._tiles

    def finish(self, name: str, geotiff: bool, credits: Sequence[str]) -> None:
        tiles = self._spill() if geotiff else self._tiles
        self.file = f"{name}.tif" if tiles and not self._png else f"{name}.png"
        path = self._folder / self.file
        path.parent.mkdir(parents=True, exist_ok=True)
        if tiles:
            tiles.save(path, credits)
            return
        whole = np.zeros((self._grid.height, self._grid.width), np.uint8)
        for top, left, values in self._held:
            whole[top : top + values.shape[0], left : left + values.shape[1]] = values
        path.write_bytes(cv2.imencode(".png", whole)[1].tobytes())


@contextmanager
def write_map(
    folder: Path,
    name: str,
    grid: Grid,
    credits: Sequence[str] = (),
    suffix: str | None = None,
    palette: Bytes | None = None,
) -> Iterator[MapWriter]:
    """Writes folder/NAME.png or .tif if the block succeeds. `suffix` forces one; a PNG has 0 for nodata.

    `palette` gives a TIFF's values their colours.
    """
    if not stays_inside(name):
        raise InputError(f"The image name '{name}' would lead out of the output folder. Rename it.")
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        writer = MapWriter(folder, grid, stack, suffix == ".png", palette)
        yield writer
        writer.finish(name, suffix == ".tif", credits)
