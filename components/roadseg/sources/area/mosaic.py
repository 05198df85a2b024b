"""One grid over a whole area, and the blocks in which its imagery is fetched."""

import math
from collections.abc import Iterator

import shapely

from roadseg.arrays import Bytes, Flags
from roadseg.errors import InputError
from roadseg.rasters.geotiff import MAX_SCENE_PIXELS
from roadseg.rasters.grid import Grid, Window
from roadseg.settings.area import AreaSettings
from roadseg.sources.area import mercator, pictures
from roadseg.sources.area.ground import requested_ground
from roadseg.sources.area.imagery import ReadImagery, block_px
from roadseg.sources.area.mercator import Cell


class Mosaic:
    def __init__(self, area: AreaSettings) -> None:
        self._ground = requested_ground(area)
        shapely.prepare(self._ground)
        left, bottom, right, top = self._ground.bounds
        pixel = area.resolution_m * mercator.stretch((top + bottom) / 2)
        self._first = Cell(left, top, pixel, block_px(area))
        height, width = math.ceil((top - bottom) / pixel), math.ceil((right - left) / pixel)
        if height * width > MAX_SCENE_PIXELS:
            raise InputError(
                f"The area spans {width:,} x {height:,} pixels, and the limit is {MAX_SCENE_PIXELS:,}. Fetch "
                "it in parts, or raise area.resolution_m."
            )
        self.grid = Grid(height, width, mercator.WKT, self._first.transform)
        # GeoTIFF tiles that divide a block are each written once.
        self.tile_px = 512 if self._first.side_px % 512 == 0 else self._first.side_px

    def blocks(self) -> Iterator[Window]:
        """Those that touch the area."""
        for window in self.grid.blocks(self._first.side_px):
            if self._ground.intersects(shapely.box(*self.cell(window).bounds())):
                yield window

    def cell(self, window: Window) -> Cell:
        top, left, _, _ = window
        first = self._first
        return Cell(
            first.left + left * first.pixel, first.top - top * first.pixel, first.pixel, first.side_px
        )

    def read(self, read_imagery: ReadImagery, window: Window) -> tuple[Window, Bytes, Flags]:
        picture = read_imagery(self.cell(window))[: window[2], : window[3]]
        return window, picture[..., :3], pictures.valid_pixels(picture)
