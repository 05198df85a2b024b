"""GeoTIFFs, mosaics and the other formats that GDAL reads window by window, locally or from a bucket."""

import contextvars
import logging
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

import roadseg.geo.gdal_setup  # noqa: F401
from roadseg import storage
from roadseg.arrays import Flags
from roadseg.errors import InputError
from roadseg.geo.bucket_files import BucketFiles, raising_first
from roadseg.geo.placing import grid_of
from roadseg.geo.raster import Raster
from roadseg.geo.sidecars import PAM, sidecars
from roadseg.paths import portable, suffix_of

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
        # libtiff passes over a tag with a bad value, but rasterio raises that remark once, at a later call.
        with rasterio.Env(), suppress(CPLE_BaseError):
            _ = dataset.subdatasets, dataset.colorinterp
        if not dataset.count or "complex" in dataset.dtypes[0] or len(set(dataset.dtypes)) > 1:
            kinds = ", ".join(dataset.dtypes) or "no"
            raise InputError(f"{uri} has {kinds} bands. Convert it to one integer or float type.")
        if len(dataset.subdatasets) > 1:  # GDAL would read the first page alone.
            raise InputError(f"{uri} has {len(dataset.subdatasets)} pages. Save each image as its own file.")
        self.band_count, self.dtype, self.nodata = dataset.count, np.dtype(dataset.dtypes[0]), dataset.nodata
        self._check_size()
        self.grid = grid_of(dataset, uri)
        colours = dataset.colorinterp
        self.has_alpha = dataset.count > 1 and colours[-1] == ColorInterp.alpha
        self.lossy = _is_lossy(dataset)
        rgb = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
        if all(colour in colours for colour in rgb):
            self.rgb_bands = tuple(colours.index(colour) for colour in rgb)
        self._white = _white_if_reversed(dataset)
        if self._white is not None:
            self.nodata = None if self.nodata is None else float(self.dtype.type(self._white - self.nodata))
        elif colours[0] == ColorInterp.palette:
            entries = dataset.colormap(1)
            self.palette = np.zeros((np.iinfo(self.dtype).max + 1, 4), np.uint8)
            self.palette[list(entries)] = list(entries.values())
        self._has_mask_band = list(dataset.mask_flag_enums[0]) == [MaskFlags.per_dataset]

    @property
    def file_names(self) -> list[str]:
        """Of all that GDAL counts as the dataset's files. Empty if it was opened through links."""
        names = [Path(file).name for file in self._dataset.files]
        return names if Path(self.uri).name in names else []

    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        pixels = np.empty((height, width, self.band_count), self.dtype)
        window = Window(left, top, width, height)
        # GDAL fills the interleaved array directly, which saves a transposing copy.
        self._call(lambda: self._dataset.read(window=window, out=pixels.transpose(2, 0, 1)))
        if self._white is not None:
            pixels[..., 0] = self._white - pixels[..., 0]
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


@contextmanager
def open_geotiff(uri: str, driver: str | None) -> Iterator[GeoTiff]:
    """Without a driver, the file is one that roadseg has just written, and so has no sidecars."""
    if not storage.exists(uri):
        raise InputError(f"{uri} does not exist. Check the path.")
    remote = storage.is_remote(uri)
    failures: list[Exception] = []
    opener = BucketFiles(uri, failures) if remote else None
    with ExitStack() as stack:
        # An absolute path keeps rasterio from reading a name such as `zip:a.tif` as an address.
        path = uri if remote else os.path.abspath(uri)  # noqa: PTH100
        if driver and not remote:
            path = _readable(path, stack)
        with raising_first(failures), _explained(uri):
            dataset = rasterio.open(path, driver=driver, opener=opener)
            stack.callback(dataset.close)
            raster = GeoTiff(uri, dataset, failures)
        yield raster


def _readable(path: str, stack: ExitStack) -> str:
    """Links stand in for names that GDAL cannot use: those not in UTF-8, and a.tif.AUX.XML beside a.tif."""
    own = suffix_of(path)
    beside, is_utf8 = sidecars(path), path.encode(errors="replace").decode() == path
    if own == ".vrt" and not is_utf8:  # A link would not find the tiles.
        raise InputError(f"The path of {portable(path)} is not UTF-8 text. Rename it.")
    if own == ".vrt" or (is_utf8 and beside.get(own + PAM) in (None, path + PAM)):
        return path
    folder = stack.enter_context(storage.temporary_folder())
    for ending, file in (beside | {own: path}).items():
        (folder / f"image{ending}").symlink_to(file)
    return str(folder / f"image{own}")


def _white_if_reversed(dataset: rasterio.DatasetReader) -> int | None:
    """The brightest value of a TIFF in which 0 is white. Below 8 bits, GDAL's own palette serves."""
    dtype = np.dtype(dataset.dtypes[0])
    bits = int(dataset.tags(1, ns="IMAGE_STRUCTURE").get("NBITS", 8 * dtype.itemsize))
    if dataset.tags(ns="IMAGE_STRUCTURE").get("MINISWHITE") != "YES" or bits < 8:
        return None
    return (
        1
        if dtype.kind == "f"
        else int(np.iinfo(dtype).max + np.iinfo(dtype).min) >> (8 * dtype.itemsize - bits)
    )


def _is_lossy(dataset: rasterio.DatasetReader) -> bool:
    structure = dataset.tags(ns="IMAGE_STRUCTURE")
    if reversibility := structure.get("COMPRESSION_REVERSIBILITY"):
        return bool(reversibility.startswith("LOSSY"))
    return bool(structure.get("COMPRESSION", "").endswith(("JPEG", "WEBP")))


@contextmanager
def _explained(uri: str) -> Iterator[None]:
    try:
        yield
    except (RasterioError, CPLE_BaseError) as error:
        cause = error.__cause__ or error
        raise InputError(f"{uri} is cut off or damaged ({cause}). Copy or save it again.") from None
