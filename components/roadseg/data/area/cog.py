"""Imagery from one georeferenced file: local, in a bucket or on a web server."""

import queue
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import rasterio
from rasterio.errors import RasterioError

from roadseg.arrays import Bytes
from roadseg.data.area import pictures
from roadseg.data.area.mercator import Cell
from roadseg.data.area.remote_file import RangeReader, RemoteFile
from roadseg.errors import InputError
from roadseg.geo.bucket_files import raising_first
from roadseg.geo.geotiff import GeoTiff
from roadseg.geo.imagery import Imagery
from roadseg.geo.resampling import resampled
from roadseg.geo.scene import Scene, StoredScene, open_scene

# An open file serves one thread at a time.
_MAX_HANDLES = 8
# GDAL sees this name in place of the address, which may hold a key.
_REMOTE_NAME = "imagery.tif"


class Cog:
    def __init__(self, file: RemoteFile | str, concurrency: int, stack: ExitStack) -> None:
        self._failures: list[Exception] = []
        self._scenes: queue.SimpleQueue[Scene] = queue.SimpleQueue()
        for _ in range(min(concurrency, _MAX_HANDLES)):
            with raising_first(self._failures):
                opened = open_scene(file, Imagery()) if isinstance(file, str) else self._open_remote(file)
                scene = stack.enter_context(opened)
            if not scene.grid.crs:
                raise InputError("The file in area.url is not georeferenced. Give a GeoTIFF with a CRS.")
            self._scenes.put(scene)

    def read_imagery(self, cell: Cell) -> Bytes:
        scene = self._scenes.get()
        try:
            with raising_first(self._failures):
                pixels, valid = resampled(scene, cell.grid).read(0, 0, cell.side_px, cell.side_px)
        finally:
            self._scenes.put(scene)
        alpha = np.full(pixels.shape[:2], 255, np.uint8) if valid is None else valid * np.uint8(255)
        return pictures.without_placeholder(np.dstack([pixels, alpha]))

    @contextmanager
    def _open_remote(self, file: RemoteFile) -> Iterator[Scene]:
        def opener(name: str, mode: str = "rb") -> RangeReader:
            if name != _REMOTE_NAME:
                raise FileNotFoundError(name)
            return RangeReader(file, self._failures)

        try:
            dataset = rasterio.open(_REMOTE_NAME, driver="GTiff", opener=opener)
        except RasterioError:
            raise InputError("The file in area.url is not a GeoTIFF. Check the address.") from None
        with dataset:
            yield StoredScene(GeoTiff("The file in area.url", dataset), Imagery())
