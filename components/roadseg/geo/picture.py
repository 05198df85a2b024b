"""PNG, JPEG and other formats that can only be decoded whole."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from roadseg import storage
from roadseg.arrays import Flags
from roadseg.errors import InputError
from roadseg.geo.grid import Grid
from roadseg.geo.raster import Raster
from roadseg.geo.sidecars import placing_endings, sidecars

MAX_PICTURE_PIXELS = 150_000_000
FORMATS = ("PNG", "JPEG", "BMP", "WEBP", "GIF", "TIFF")
PNG_DEPTH_OFFSET = 24
LOSSLESS_WEBP_CHUNK = b"VP8L"  # It comes first only in a file without metadata.
# Pillow's own limit warns, or raises without naming the file. Ours is checked before any decoding.
Image.MAX_IMAGE_PIXELS = None


class Picture(Raster):
    """Only the header is read until pixels are asked for. Unless it is placed, its EXIF tag turns it."""

    def __init__(self, uri: str) -> None:
        self.uri = uri
        self._content = storage.read_bytes(uri)
        self._pixels: np.ndarray | None = None
        self._lock = threading.Lock()
        with self._explained():
            image = Image.open(io.BytesIO(self._content), formats=FORMATS)
            if image.width * image.height > MAX_PICTURE_PIXELS:
                raise InputError(
                    f"{uri} has {image.width} x {image.height} pixels, and the limit for {image.format} is "
                    f"{MAX_PICTURE_PIXELS:,}. Convert it to a tiled GeoTIFF, which is read piece by piece."
                )
            # Pillow turns a TIFF itself. The PNG plugin's own getexif would decode the whole image.
            exif = {} if image.format == "TIFF" else Image.Image.getexif(image)
            self._orientation = exif.get(ExifTags.Base.Orientation, 1)
            if image.mode == "P":
                self.palette = _palette_of(image)
        self._image = image
        self._mode = {"1": "L", "CMYK": "RGB", "YCbCr": "RGB", "PA": "RGBA"}.get(image.mode, image.mode)
        self._is_deep_png = image.format == "PNG" and self._content[PNG_DEPTH_OFFSET] == 16
        self.band_count = Image.getmodebands(self._mode)
        self.dtype = (
            np.dtype(np.uint16) if self._is_deep_png else np.asarray(Image.new(self._mode, (1, 1))).dtype
        )
        self.has_alpha = self._mode.endswith("A")
        lossless_webp = image.format == "WEBP" and LOSSLESS_WEBP_CHUNK in self._content
        self.lossy = image.format in ("JPEG", "MPO", "WEBP") and not lossless_webp
        self._valid: Flags | None = None
        self.grid = Grid(*(image.size if self._orientation in range(5, 9) else image.size[::-1]))
        if image.format != "TIFF" and sidecars(uri, placing_endings(uri)):
            self._read_sidecars()

    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        with self._lock, self._explained():
            if self._pixels is None:
                self._pixels = np.atleast_3d(self._decode())
                self._image.close()
        return self._pixels[top : top + height, left : left + width]

    def read_mask_band(self, top: int, left: int, height: int, width: int) -> Flags | None:
        return None if self._valid is None else self._valid[top : top + height, left : left + width]

    def _read_sidecars(self) -> None:
        """These formats have no room for a place, nodata or a mask, so GDAL and QGIS keep them beside."""
        from roadseg.geo.geotiff import open_geotiff

        driver = "JPEG" if self._image.format == "MPO" else self._image.format
        with open_geotiff(self.uri, driver) as described:
            self.nodata = described.nodata
            self._valid = described.read_mask_band(0, 0, described.grid.height, described.grid.width)
            # Sidecars describe the pixels as they are stored, so the picture must not be turned.
            if described.grid.transform or self._valid is not None:
                self.grid, self._orientation = described.grid, 1

    def _decode(self) -> np.ndarray:
        image = self._image
        image.load()
        if not self._is_deep_png or self.band_count == 1:
            return self._upright(image if image.mode == self._mode else image.convert(self._mode))
        # Pillow keeps only the upper 8 bits of 16-bit colour, which leaves 12-bit imagery nearly black.
        bgr = cv2.imdecode(np.frombuffer(self._content, np.uint8), cv2.IMREAD_UNCHANGED)
        assert bgr is not None
        return np.dstack(
            [self._upright(Image.fromarray(bgr[..., i])) for i in (2, 1, 0, 3)[: self.band_count]]
        )

    def _upright(self, image: Image.Image) -> np.ndarray:
        if self._orientation == 1:
            return np.asarray(image)
        turned = Image.fromarray(np.asarray(image))
        turned.getexif()[ExifTags.Base.Orientation] = self._orientation
        return np.asarray(ImageOps.exif_transpose(turned))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnidentifiedImageError:
            cause = "is not an image, whatever its name says" if self._content else "is empty"
            raise InputError(f"{self.uri} {cause}. Download or save it again.") from None
        except (OSError, SyntaxError, ValueError) as error:
            raise InputError(f"{self.uri} is cut off or damaged ({error}). Copy or save it again.") from None


def _palette_of(image: Image.Image) -> np.ndarray:
    indices = Image.fromarray(np.arange(256, dtype=np.uint8)[None])
    indices.putpalette(image.getpalette() or [])
    if "transparency" in image.info:
        indices.info["transparency"] = image.info["transparency"]
    return np.asarray(indices.convert("RGBA")).reshape(256, 4)
