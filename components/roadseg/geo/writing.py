"""What every writer of GeoTIFFs needs.

GDAL raises nothing when the disk fills while it closes or copies a file, and tiles that were never written
read as 0. So a file that GDAL wrote to disk counts only once it has been read back.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError

from roadseg.arrays import Bytes, Flags
from roadseg.errors import InputError, RoadsegError
from roadseg.geo.geotiff import open_geotiff
from roadseg.geo.grid import Grid, Window
from roadseg.geo.placing import placement


class Checksums:
    """Checksums of the windows written to one file. No window may be written twice."""

    def __init__(self) -> None:
        self._sums: dict[Window, int] = {}

    def add(self, window: Window, pixels: Bytes, valid: Flags | None) -> None:
        self._sums[window] = _checksum(pixels, valid)

    def verify(self, path: Path) -> None:
        """Call it within `writing`."""
        try:
            with open_geotiff(str(path), None) as raster:
                whole = all(
                    _checksum(raster.read(*window), raster.read_mask_band(*window)) == expected
                    for window, expected in self._sums.items()
                )
        except InputError:
            whole = False
        if not whole:
            raise RasterioError("part of it was lost")


@contextmanager
def writing(what: str) -> Iterator[None]:
    """Keeps masks and tags out of sidecar files, and explains GDAL's failures."""
    try:
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True, GDAL_PAM_ENABLED=False):
            yield
    except (RasterioError, CPLE_BaseError) as error:
        cause = error.__cause__ or error
        raise RoadsegError(f"Cannot write {what} ({cause}). Free some disk space.") from None


def profile(grid: Grid, band_count: int) -> dict[str, Any]:
    """The arguments of `rasterio.open` for an 8-bit GeoTIFF."""
    size = {"height": grid.height, "width": grid.width, "count": band_count}
    return (
        {
            "driver": "GTiff",
            "dtype": "uint8",
        }
        | size
        | placement(grid)
    )


def _checksum(pixels: Bytes, valid: Flags | None) -> int:
    start = 0 if valid is None or valid.all() else zlib.crc32(np.packbits(valid).data)
    return zlib.crc32(np.ascontiguousarray(pixels).data, start)
