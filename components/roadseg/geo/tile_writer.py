"""An 8-bit raster of any size, written a few tiles at a time."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from rasterio.windows import Window

from roadseg.arrays import Bytes, Flags
from roadseg.geo.grid import Grid
from roadseg.geo.placing import BENT_TAG
from roadseg.geo.writing import Checksums, profile, writing
from roadseg.hardware import thread_count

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

    def __init__(self, folder: Path, grid: Grid, band_count: int, palette: Bytes | None = None) -> None:
        self._scratch = tempfile.TemporaryDirectory(dir=folder)
        self._path = Path(self._scratch.name, "map.tif")
        with writing("a map"):
            # By default, GDAL would call three bands colours and a fourth transparency.
            layout = {"tiled": True, "photometric": "minisblack" if palette is None else "palette"}
            self._target = rasterio.open(self._path, "w", **profile(grid, band_count), **layout)
            if palette is not None:
                self._target.write_colormap(1, dict(enumerate(map(tuple, palette.tolist()))))
            if grid.bend:
                self._target.update_tags(**{BENT_TAG: "YES"})
        # The mean of two classes' numbers is a third class.
        self._cog = _COG if palette is None else _COG | {"overview_resampling": "nearest", "predictor": "no"}
        self._checksums = Checksums()
        self._masked = False
        self._unmasked: list[Window] = []

    def write(self, top: int, left: int, values: Bytes, valid: Flags | None) -> None:
        window = Window(left, top, values.shape[1], values.shape[0])
        self._checksums.add((top, left, values.shape[0], values.shape[1]), values, valid)
        with writing("a map"):
            self._target.write(np.atleast_3d(values).transpose(2, 0, 1), window=window)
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
        # GDAL would compress its scratch copy of the overviews, which takes as long as all the rest.
        with writing("a map"), rasterio.Env(COG_TMP_COMPRESSION="NONE"):
            if credits:
                self._target.update_tags(TIFFTAG_COPYRIGHT="; ".join(credits))
            self._target.close()
            rasterio.shutil.copy(self._path, path, **(_PNG if path.suffix == ".png" else self._cog))
            self._checksums.verify(path)

    def close(self) -> None:
        self._target.close()
        self._scratch.cleanup()
