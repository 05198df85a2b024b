"""Open an image file with the library that suits its format."""

from collections.abc import Iterator
from contextlib import contextmanager

from roadseg import storage
from roadseg.errors import InputError
from roadseg.geo.raster import Raster
from roadseg.paths import suffix_of

PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".webp", ".gif"}
GDAL_DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".vrt": "VRT", ".jp2": "JP2OpenJPEG", ".img": "HFA"}
RASTER_SUFFIXES = PICTURE_SUFFIXES | GDAL_DRIVERS.keys()


@contextmanager
def open_raster(uri: storage.Uri) -> Iterator[Raster]:
    # Each library is loaded only for its own formats: GDAL alone takes a tenth of a one-image run.
    if suffix_of(uri) not in RASTER_SUFFIXES:
        raise InputError(f"{uri} is not in an image format that roadseg reads. Save it as PNG or GeoTIFF.")
    driver = GDAL_DRIVERS.get(suffix_of(uri))
    if driver and (driver != "GTiff" or _is_tiff(uri)):
        from roadseg.geo.geotiff import open_geotiff

        with open_geotiff(str(uri), driver) as raster:
            if raster.grid.crs or driver != "GTiff" or not _is_turned(uri):
                yield raster
                return
    from roadseg.geo.picture import Picture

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
