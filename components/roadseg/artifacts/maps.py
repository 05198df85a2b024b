"""One 8-bit map on an image's grid, read and written block by block.

A map is a grey PNG where that loses nothing. One that is georeferenced, has nodata or is too large to hold
is a Cloud-Optimized GeoTIFF. Nodata is then a mask band, as every value from 0 to 255 has a meaning.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from roadseg import storage
from roadseg.arrays import Bytes, Flags
from roadseg.errors import InputError
from roadseg.rasters.grid import Grid, Reader, Window
from roadseg.rasters.masks import open_mask
from roadseg.rasters.naming import stays_inside

if TYPE_CHECKING:
    from roadseg.artifacts.tile_writer import TileWriter

BLOCK_PX = 2048
_HELD_PIXELS = 4096**2


def blocks(grid: Grid) -> Iterator[Window]:
    """Windows that cover the grid and start on patch corners."""
    return grid.blocks(BLOCK_PX)


def open_map(uri: storage.Uri) -> AbstractContextManager[Reader]:
    return open_mask(uri, as_stored=True)


class MapWriter:
    """Takes each block of a map once, in any order. Use it through `write_map`."""

    def __init__(self, folder: Path, grid: Grid, stack: ExitStack, png: bool) -> None:
        self.file = ""
        """The finished file's name, relative to the folder."""
        self._folder, self._grid, self._stack, self._png = folder, grid, stack, png
        self._held: list[tuple[int, int, Bytes]] = []
        self._tiles: TileWriter | None = None

    def write(self, top: int, left: int, values: Bytes, valid: Flags | None = None) -> None:
        if valid is not None:
            values = values * valid
        nodata = None if self._png or valid is None or valid.all() else valid
        large = self._grid.height * self._grid.width > _HELD_PIXELS
        placed = not self._png and self._grid.transform is not None
        if self._tiles or large or placed or nodata is not None:
            self._spill().write(top, left, values, nodata)
        else:
            self._held.append((top, left, values.copy()))

    def _spill(self) -> "TileWriter":
        if self._tiles is None:
            from roadseg.artifacts.tile_writer import TileWriter

            self._tiles = self._stack.enter_context(closing(TileWriter(self._folder, self._grid)))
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
    folder: Path, name: str, grid: Grid, credits: Sequence[str] = (), suffix: str | None = None
) -> Iterator[MapWriter]:
    """Writes folder/NAME.png or .tif if the block succeeds. `suffix` forces one; a PNG has 0 for nodata."""
    if not stays_inside(name):
        raise InputError(f"The image name '{name}' would lead out of the output folder. Rename it.")
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        writer = MapWriter(folder, grid, stack, png=suffix == ".png")
        yield writer
        writer.finish(name, suffix == ".tif", credits)
