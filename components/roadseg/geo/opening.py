"""Open an image file with the library that suits its format."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from roadseg import storage
from roadseg.errors import InputError
from roadseg.geo.grid import Grid
from roadseg.geo.mosaics import mosaic_tiles, read_mosaic
from roadseg.geo.orientation import upright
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
            if driver == "VRT":
                raster.lossy = _has_lossy_tiles(str(uri))
            # A georeference describes the pixels as they are stored.
            yield upright(raster) if driver == "GTiff" and not raster.grid.transform else raster
        return
    from roadseg.geo.picture import Picture

    yield Picture(str(uri))


def _has_lossy_tiles(uri: str) -> bool:
    """A mosaic's tiles are as a rule alike, so the first speaks for all."""
    tiles = (tile for _, tile in mosaic_tiles(read_mosaic(uri), uri) if suffix_of(tile) != ".vrt")
    # A tile that only GDAL can reach is not known to be lossy, and a damaged one is refused when it is read.
    with suppress(InputError), open_raster(storage.without_dots(next(tiles, ""))) as first:
        return first.lossy
    return False


def _is_tiff(uri: storage.Uri) -> bool:
    with storage.open_read(uri) as file:
        return file.read(2) in (b"II", b"MM")


def readable_grids(uris: Sequence[str]) -> Iterator[tuple[str, Grid]]:
    """A file that does not open is left to the step that reads it, which names all such files at once."""
    for uri in uris:
        grid = None
        with suppress(InputError), open_raster(uri) as raster:
            grid = raster.grid
        if grid:
            yield uri, grid
