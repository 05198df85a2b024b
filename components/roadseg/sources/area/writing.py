"""Write what was fetched as GeoTIFFs.

GDAL raises nothing when the disk fills while it closes a file. So Python writes the small files, and a
large one is read back.
"""

import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.windows
from rasterio.errors import RasterioError
from rasterio.io import MemoryFile

from roadseg.arrays import Bytes, Flags
from roadseg.errors import RoadsegError
from roadseg.rasters.grid import Grid, Window

Block = tuple[Window, Bytes, Flags]


def write_tile(path: Path, grid: Grid, pixels: Bytes, valid: Flags | None = None) -> None:
    """`pixels` is HxWxB."""
    # Photographs hardly shrink without loss, and these files last only until the dataset is built.
    compression = "packbits" if pixels.shape[2] == 1 else "none"
    with MemoryFile() as memory:
        with memory.open(**_profile(grid, pixels.shape[2]), compress=compression) as dataset:
            dataset.write(np.moveaxis(pixels, 2, 0) if valid is None else _bands(pixels, valid))
            if valid is not None:
                dataset.write_mask(valid)
        path.write_bytes(memory.getbuffer())


def write_scene(path: Path, grid: Grid, tile_px: int, blocks: Iterable[Block]) -> None:
    """A large RGB image. Ground that no block covers has no data, and takes no room."""
    layout = {"tiled": True, "blockxsize": tile_px, "blockysize": tile_px, "sparse_ok": True}
    options = {"compress": "deflate", "zlevel": 1, "predictor": 2, "bigtiff": "if_safer"}
    checksums = {}
    try:
        with rasterio.open(path, "w", **_profile(grid, 3), **layout, **options) as dataset:
            for (top, left, height, width), pixels, valid in blocks:
                window, bands = rasterio.windows.Window(left, top, width, height), _bands(pixels, valid)
                dataset.write(bands, window=window)
                dataset.write_mask(valid, window=window)
                checksums[window] = _checksum(bands, valid)
        with rasterio.open(path) as written:
            for window, checksum in checksums.items():
                if (
                    _checksum(written.read(window=window), written.read_masks(1, window=window) > 0)
                    != checksum
                ):
                    raise RasterioError("part of it was lost")
    except RasterioError as error:
        raise RoadsegError(
            f"Cannot write {path} ({error.__cause__ or error}). Free some disk space."
        ) from None


def _bands(pixels: Bytes, valid: Flags) -> Bytes:
    return np.ascontiguousarray(np.moveaxis(pixels, 2, 0)) * valid


def _checksum(bands: Bytes, valid: Flags) -> int:
    return zlib.crc32(bands.tobytes(), zlib.crc32(valid.tobytes()))


def _profile(grid: Grid, band_count: int) -> dict[str, Any]:
    size = {"height": grid.height, "width": grid.width, "count": band_count}
    return {"driver": "GTiff", "dtype": "uint8", "crs": grid.crs, "transform": grid.transform} | size
