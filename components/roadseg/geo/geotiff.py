"""GeoTIFFs, mosaics and the other formats that GDAL reads window by window, locally or from a bucket."""

import contextvars
import logging
import math
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

import roadseg.geo.gdal_setup  # noqa: F401
from roadseg import storage
from roadseg.arrays import Flags
from roadseg.errors import InputError
from roadseg.geo.bucket_files import open_for_gdal, raising_first
from roadseg.geo.grid import Grid
from roadseg.geo.raster import Raster

MAX_SCENE_PIXELS = 50_000_000_000
MAX_BLOCK_BYTES = 2**30
CACHE_BYTES = 2**26
CACHED_ROWS = 1536  # A row of prediction windows, with room to spare.

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)
# GDAL's errors reach the user as our messages; its remarks on unknown tags and the like are noise.
logging.getLogger("rasterio").setLevel(logging.CRITICAL)
if "GDAL_CACHEMAX" not in os.environ:
    # By default GDAL keeps 5% of the machine's memory, so that memory would grow with the scene.
    set_gdal_config("GDAL_CACHEMAX", CACHE_BYTES)


class GeoTiff(Raster):
    def __init__(self, uri: str, dataset: rasterio.DatasetReader, failures: Sequence[Exception] = ()) -> None:
        """`failures` is where the dataset's opener puts its failed requests."""
        self.uri = uri
        self._dataset = dataset
        self._failures = failures
        self._lock = threading.Lock()
        # rasterio keeps its opener in a context variable, and a mosaic opens its tiles in any thread.
        self._context = contextvars.copy_context()
        if not dataset.count or "complex" in dataset.dtypes[0] or len(set(dataset.dtypes)) > 1:
            kinds = ", ".join(dataset.dtypes) or "no"
            raise InputError(f"{uri} has {kinds} bands. Convert it to one integer or float type.")
        if len(dataset.subdatasets) > 1:  # GDAL would read the first page alone.
            raise InputError(f"{uri} has {len(dataset.subdatasets)} pages. Save each image as its own file.")
        self.band_count, self.dtype, self.nodata = dataset.count, np.dtype(dataset.dtypes[0]), dataset.nodata
        self._check_size()
        self.grid = self._grid()
        colours = dataset.colorinterp
        self.has_alpha = dataset.count > 1 and colours[-1] == ColorInterp.alpha
        self.lossy = dataset.compression is not None and dataset.compression.name in ("jpeg", "webp")
        rgb = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
        if all(colour in colours for colour in rgb):
            self.rgb_bands = tuple(colours.index(colour) for colour in rgb)
        if colours[0] == ColorInterp.palette:
            entries = dataset.colormap(1)
            self.palette = np.zeros((np.iinfo(self.dtype).max + 1, 4), np.uint8)
            self.palette[list(entries)] = list(entries.values())
        self._has_mask_band = list(dataset.mask_flag_enums[0]) == [MaskFlags.per_dataset]

    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        pixels = np.empty((height, width, self.band_count), self.dtype)
        window = Window(left, top, width, height)
        # GDAL fills the interleaved array directly, which saves a transposing copy.
        self._call(lambda: self._dataset.read(window=window, out=pixels.transpose(2, 0, 1)))
        return pixels

    def read_mask_band(self, top: int, left: int, height: int, width: int) -> Flags | None:
        if not self._has_mask_band:
            return None
        return self._call(lambda: self._dataset.read_masks(1, window=Window(left, top, width, height))) > 0

    def _call(self, read: Callable[[], np.ndarray]) -> np.ndarray:
        with self._lock, raising_first(self._failures), _explained(self.uri):
            return self._context.run(read)

    def _check_size(self) -> None:
        height, width = self._dataset.shape
        if height * width > MAX_SCENE_PIXELS:
            raise InputError(
                f"{self.uri} has {width} x {height} pixels, and the limit is {MAX_SCENE_PIXELS:,}. "
                "Cut it into several files."
            )
        block_height, block_width = self._dataset.block_shapes[0]
        row_bytes = block_width * self.band_count * self.dtype.itemsize
        if block_height * row_bytes > MAX_BLOCK_BYTES:
            raise InputError(
                f"{self.uri} is stored in blocks of over 1 GiB, which cannot be read piece by piece. "
                "Convert it with: gdal_translate -of COG"
            )
        # A file in strips as wide as the scene would otherwise be decoded again for every window.
        wanted_bytes = min(row_bytes * max(CACHED_ROWS, block_height), MAX_BLOCK_BYTES)
        if wanted_bytes > get_gdal_config("GDAL_CACHEMAX"):
            set_gdal_config("GDAL_CACHEMAX", wanted_bytes)

    def _grid(self) -> Grid:
        dataset = self._dataset
        crs = dataset.crs
        if not crs or not (crs.is_geographic or crs.is_projected) or dataset.transform.is_identity:
            return Grid(*dataset.shape)
        grid = Grid(dataset.height, dataset.width, crs.to_wkt(), dataset.transform)
        if not 0 < (grid.resolution_m or 0) < math.inf:
            raise InputError(
                f"{self.uri} lies nowhere on Earth in its CRS ({crs.to_string()}). "
                "Give it the right one with: gdal_edit -a_srs"
            )
        return grid


@contextmanager
def open_geotiff(uri: str, driver: str | None) -> Iterator[GeoTiff]:
    if not storage.exists(uri):
        raise InputError(f"{uri} does not exist. Check the path.")
    remote = storage.is_remote(uri)
    failures: list[Exception] = []
    opener = partial(open_for_gdal, failures) if remote else None
    # An absolute path keeps rasterio from reading a name such as `zip:a.tif` as an address.
    path = uri if remote else os.path.abspath(uri)  # noqa: PTH100
    with ExitStack() as stack:
        with raising_first(failures):
            with _explained(uri):
                dataset = rasterio.open(path, driver=driver, opener=opener)
            stack.callback(dataset.close)
            raster = GeoTiff(uri, dataset, failures)
        yield raster


@contextmanager
def _explained(uri: str) -> Iterator[None]:
    try:
        yield
    except RasterioError as error:
        cause = error.__cause__ or error
        raise InputError(f"{uri} is cut off or damaged ({cause}). Copy or save it again.") from None
