"""An image file's values as stored, whatever its format. Scenes and masks give them their meaning."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

import numpy as np

from roadseg import storage
from roadseg.arrays import Bytes, Flags
from roadseg.errors import InputError
from roadseg.rasters.grid import Grid

PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".webp", ".gif"}
GDAL_DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".vrt": "VRT", ".jp2": "JP2OpenJPEG", ".img": "HFA"}
RASTER_SUFFIXES = PICTURE_SUFFIXES | GDAL_DRIVERS.keys()


class Raster(ABC):
    uri: str
    grid: Grid
    band_count: int
    dtype: np.dtype
    has_alpha: bool
    """The file calls its last band alpha."""
    lossy: bool
    nodata: float | None = None
    palette: Bytes | None = None
    """RGBA for each index, if the one band holds indices."""
    rgb_bands: tuple[int, ...] = (0, 1, 2)

    @abstractmethod
    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        """Height x width x bands."""

    def read_mask_band(self, top: int, left: int, height: int, width: int) -> Flags | None:
        """Which pixels are valid, if the file stores that apart from its bands."""
        return None


def suffix_of(uri: storage.Uri) -> str:
    return PurePosixPath(uri).suffix.lower()


@contextmanager
def open_raster(uri: storage.Uri) -> Iterator[Raster]:
    # Each library is loaded only for its own formats: GDAL alone takes a tenth of a one-image run.
    if suffix_of(uri) not in RASTER_SUFFIXES:
        raise InputError(f"{uri} is not in an image format that roadseg reads. Save it as PNG or GeoTIFF.")
    driver = GDAL_DRIVERS.get(suffix_of(uri))
    if driver and (driver != "GTiff" or _is_tiff(uri)):
        from roadseg.rasters.geotiff import open_geotiff

        with open_geotiff(str(uri), driver) as raster:
            if raster.grid.crs or driver != "GTiff" or not _is_turned(uri):
                yield raster
                return
    from roadseg.rasters.picture import Picture

    yield Picture(str(uri))


def _is_tiff(uri: storage.Uri) -> bool:
    with storage.open_read(uri) as file:
        return file.read(2) in (b"II", b"MM")


def _is_turned(uri: storage.Uri) -> bool:
    """Whether a TIFF has an orientation tag, which viewers obey and GDAL ignores."""
    from PIL import ExifTags, TiffImagePlugin

    with storage.open_read(uri) as file:
        header = file.read(8)
        if b"*" not in header[2:4]:  # BigTIFF, which no camera writes
            return False
        tags = TiffImagePlugin.ImageFileDirectory_v2(header)
        file.seek(tags.next)
        tags.load(file)
    return bool(tags.get(ExifTags.Base.Orientation, 1) != 1)
