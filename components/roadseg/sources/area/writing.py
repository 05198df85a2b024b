"""Write what was fetched as GeoTIFFs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import RasterioError
from rasterio.io import DatasetWriter, MemoryFile
from rasterio.windows import Window

from roadseg.arrays import Bytes, Flags
from roadseg.errors import RoadsegError
from roadseg.rasters.grid import Grid


def write_tile(path: Path, grid: Grid, pixels: Bytes, valid: Flags | None = None) -> None:
    """`pixels` is HxWxB."""
    # Python writes the file, as GDAL only logs a disk that fills while it is closing one.
    with MemoryFile() as memory:
        with memory.open(**_profile(grid, pixels.shape[2]), compress="zstd", zstd_level=1) as dataset:
            write_block(dataset, 0, 0, pixels, valid)
        path.write_bytes(memory.getbuffer())


@contextmanager
def new_scene(path: Path, grid: Grid, tile_px: int) -> Iterator[DatasetWriter]:
    """A large RGB image, for `write_block`. Ground that is never written has no data and takes no room."""
    layout = {"tiled": True, "blockxsize": tile_px, "blockysize": tile_px, "sparse_ok": True}
    options = {"compress": "deflate", "zlevel": 1, "predictor": 2, "bigtiff": "if_safer"}
    try:
        with rasterio.open(path, "w", **_profile(grid, 3), **layout, **options) as dataset:
            yield dataset
    except RasterioError as error:
        raise RoadsegError(
            f"Cannot write {path} ({error.__cause__ or error}). Free some disk space."
        ) from None


def write_block(dataset: DatasetWriter, top: int, left: int, pixels: Bytes, valid: Flags | None) -> None:
    window = Window(left, top, pixels.shape[1], pixels.shape[0])
    if valid is not None:
        pixels = pixels * valid[..., None]
    dataset.write(np.moveaxis(pixels, 2, 0), window=window)
    if valid is not None:
        dataset.write_mask(valid, window=window)


def _profile(grid: Grid, band_count: int) -> dict[str, Any]:
    size = {"height": grid.height, "width": grid.width, "count": band_count}
    return {"driver": "GTiff", "dtype": "uint8", "crs": grid.crs, "transform": grid.transform} | size
