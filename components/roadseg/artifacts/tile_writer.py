"""The side of `maps` that needs GDAL: a map written a few tiles at a time."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.windows import Window

from roadseg.arrays import Bytes, Flags
from roadseg.errors import RoadsegError
from roadseg.hardware import thread_count
from roadseg.rasters import geotiff  # noqa: F401  Importing it bounds GDAL's cache.
from roadseg.rasters.grid import Grid

_COG = {
    "driver": "COG",
    "compress": "deflate",
    "level": 1,
    "predictor": "yes",
    "overview_resampling": "average",
    "bigtiff": "if_safer",
    "num_threads": thread_count(),
}
_PNG = {"driver": "PNG", "zlevel": 1}


class TileWriter:
    """A COG cannot be written piece by piece, so blocks gather in a plain, uncompressed GeoTIFF."""

    def __init__(self, folder: Path, grid: Grid) -> None:
        self._scratch = tempfile.TemporaryDirectory(dir=folder)
        self._path = Path(self._scratch.name, "map.tif")
        self._target = rasterio.open(
            self._path,
            "w",
            driver="GTiff",
            height=grid.height,
            width=grid.width,
            count=1,
            dtype="uint8",
            crs=grid.crs,
            transform=grid.transform,
            tiled=True,
        )
        self._masked = False
        self._unmasked: list[Window] = []

    def write(self, top: int, left: int, values: Bytes, valid: Flags | None) -> None:
        window = Window(left, top, values.shape[1], values.shape[0])
        with _writing():
            self._target.write(values[None], [1], window)
            if valid is None:
                self._unmasked.append(window)
            else:
                self._target.write_mask(valid, window)
                self._masked = True
            # The mask band exists only from the first nodata on, and starts out as all nodata.
            while self._masked and self._unmasked:
                whole = self._unmasked.pop()
                self._target.write_mask(np.ones((whole.height, whole.width), np.bool_), whole)

    def save(self, path: Path, credits: Sequence[str]) -> None:
        with _writing():
            if credits:
                self._target.update_tags(TIFFTAG_COPYRIGHT="; ".join(credits))
            self._target.close()
            # Closing does not report a failed write, and tiles that were never written read as 0.
            if self._path.stat().st_size < self._target.height * self._target.width:
                raise RasterioError("its scratch file is incomplete")
            rasterio.shutil.copy(self._path, path, **(_PNG if path.suffix == ".png" else _COG))

    def close(self) -> None:
        self._target.close()
        self._scratch.cleanup()


@contextmanager
def _writing() -> Iterator[None]:
    try:
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True, GDAL_PAM_ENABLED=False):
            yield
    except (RasterioError, CPLE_BaseError) as error:
        raise RoadsegError(f"Cannot write a map: {error.__cause__ or error}. Is the disk full?") from None
