"""An image file's values as stored, whatever its format. Scenes and masks give them their meaning."""

from abc import ABC, abstractmethod

import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.geo.grid import Grid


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


class ArrayRaster(Raster):
    """Height x width x bands in memory."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.uri, self.grid = "The array", Grid(*pixels.shape[:2])
        self.band_count, self.dtype = pixels.shape[2], pixels.dtype
        self.has_alpha = self.lossy = False
        self._pixels = pixels

    def read(self, top: int, left: int, height: int, width: int) -> np.ndarray:
        return self._pixels[top : top + height, left : left + width]
