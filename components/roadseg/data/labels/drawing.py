"""Vector roads read as a mask, and any mask kept to the ground that was labelled."""

from dataclasses import dataclass

import numpy as np
import shapely
from rasterio.features import rasterize

from roadseg.arrays import Bytes, Flags
from roadseg.data.labels.road_shapes import Roads
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, Reader, all_valid, with_validity
from roadseg.geo.vectors import read_features


@dataclass(frozen=True)
class Drawing:
    roads: Roads
    grid: Grid

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        return self.roads.draw(self.grid.window(top, left, height, width)), None


@dataclass(frozen=True)
class Within:
    mask: Reader
    ground: shapely.Geometry
    """In the mask's pixels."""

    @property
    def grid(self) -> Grid:
        return self.mask.grid

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        part = shapely.clip_by_rect(self.ground, left, top, left + width, top + height)
        inside = np.zeros((height, width), np.uint8)
        if not part.area:
            return inside, inside.astype(bool)
        rasterize([shapely.transform(part, lambda points: points - (left, top))], out=inside)
        coverage, valid = self.mask.read(top, left, height, width)
        return with_validity(coverage, all_valid(valid, inside > 0))


def read_area(uri: str) -> Roads:
    """The polygons of data.labelled_area, with the index that roads have."""
    geometries, _, crs, _ = read_features(uri)
    shapes = geometries[shapely.get_dimensions(geometries) > 0]
    if not len(shapes) or (shapely.get_dimensions(shapes) == 1).any():
        raise InputError(f"data.labelled_area: {uri} is empty or has lines. Draw the area as polygons.")
    return Roads(shapely.make_valid(shapes, method="structure"), [0] * len(shapes), crs)
