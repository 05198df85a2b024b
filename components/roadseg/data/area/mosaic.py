"""One grid over a whole area, and the blocks in which its imagery is fetched."""

import math
from collections.abc import Iterator

import shapely

from roadseg.data.area import mercator, pictures
from roadseg.data.area.ground import requested_ground
from roadseg.data.area.imagery import ReadImagery, block_px
from roadseg.data.area.mercator import Cell
from roadseg.data.area.writing import Block
from roadseg.errors import InputError
from roadseg.geo.geotiff import MAX_SCENE_PIXELS
from roadseg.geo.grid import Grid, Window
from roadseg.settings.area import AreaSettings

# In a smaller block, a service's placeholder picture cannot be told from a flat roof.
_MIN_BLOCK_PX = 256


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
        self.tile_px = min(self._first.side_px, 512)

    def blocks(self) -> Iterator[Window]:
        """The blocks that touch the area."""
        for window in self.grid.blocks(self._first.side_px):
            if self._ground.intersects(shapely.box(*self.cell(window).bounds())):
                yield window

    def cell(self, window: Window) -> Cell:
        top, left, height, width = window
        x, y = self._first.transform @ (left, top)
        return Cell(x, y, self._first.pixel, max(height, width, _MIN_BLOCK_PX))

    def read(self, read_imagery: ReadImagery, window: Window) -> Block:
        picture = read_imagery(self.cell(window))[: window[2], : window[3]]
        return window, picture[..., :3], pictures.valid_pixels(picture)
