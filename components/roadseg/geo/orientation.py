"""A TIFF's orientation tag, which viewers obey and GDAL ignores."""

import numpy as np

from roadseg import storage
from roadseg.arrays import Flags
from roadseg.geo.grid import Grid, Window
from roadseg.geo.raster import Raster

# For each orientation: whether the stored rows are reversed, whether the columns are, and whether the two
# then change places. Viewers pass over any other value, such as 0.
_TURNS = {
    2: (False, True, False),
    3: (True, True, False),
    4: (True, False, False),
    5: (False, False, True),
    6: (True, False, True),
    7: (True, True, True),
    8: (False, True, True),
}


def upright(tiff: Raster) -> Raster:
    from PIL import ExifTags, TiffImagePlugin

    with storage.open_read(tiff.uri) as file:
        header = file.read(16)
        if header.startswith(b"MM\0+"):  # Pillow cannot read the tags of a big-endian BigTIFF.
            return tiff
        tags = TiffImagePlugin.ImageFileDirectory_v2(header if header.startswith(b"II+") else header[:8])
        file.seek(tags.next)
        tags.load(file)
    turn = _TURNS.get(tags.get(ExifTags.Base.Orientation, 1))
    return _Turned(tiff, *turn) if turn else tiff


class _Turned(Raster):
    def __init__(self, stored: Raster, flip_rows: bool, flip_columns: bool, transpose: bool) -> None:
        self._stored, self._transpose = stored, transpose
        self._flip_rows, self._flip_columns = flip_rows, flip_columns
        self.uri, self.band_count, self.dtype = stored.uri, stored.band_count, stored.dtype
        self.has_alpha, self.lossy, self.nodata = stored.has_alpha, stored.lossy, stored.nodata
        self.palette, self.rgb_bands = stored.palette, stored.rgb_bands
        self.grid = Grid(stored.grid.width, stored.grid.height) if transpose else stored.grid

    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        return self._turned(self._stored.read(*self._as_stored(top, left, height, width)))

    def read_mask_band(self, top: int, left: int, height: int, width: int) -> Flags | None:
        valid = self._stored.read_mask_band(*self._as_stored(top, left, height, width))
        return None if valid is None else self._turned(valid)

    def _as_stored(self, top: int, left: int, height: int, width: int) -> Window:
        if self._transpose:
            top, left, height, width = left, top, width, height
        grid = self._stored.grid
        top = grid.height - top - height if self._flip_rows else top
        left = grid.width - left - width if self._flip_columns else left
        return top, left, height, width

    def _turned(self, values: np.ndarray) -> np.ndarray:
        values = values[:: -1 if self._flip_rows else 1, :: -1 if self._flip_columns else 1]
        return np.ascontiguousarray(values.swapaxes(0, 1) if self._transpose else values)
