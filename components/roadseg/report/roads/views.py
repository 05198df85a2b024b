"""The images that the page and the PDF show, each with what the ensemble made of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from roadseg.arrays import Bytes
from roadseg.artifacts.schema import Thresholds
from roadseg.geo.grid import Grid, Reader, Window
from roadseg.report.pictures import jpeg, reduced, stack
from roadseg.report.shown import Shown
from roadseg.roads.metrics import PATCH_PX, patch_levels, road_patches, road_pixels

ROAD_COLOUR = "#ffd21f"


@dataclass(frozen=True)
class View:
    """Reduced pictures of one image: a JPEG, then three grey layers."""

    name: str
    grid: Grid
    image: bytes
    probabilities: Bytes
    road_pixels: Bytes
    road_patches: Bytes


def road_views(shown: Shown, thresholds: Thresholds, limit: int) -> Iterator[View]:
    for name in shown.predictions.names[:limit]:
        with shown.predictions.open(name) as roads:
            layers = map_picture(roads, thresholds).transpose(2, 0, 1)
            yield View(name, roads.grid, jpeg(shown.picture(name, roads.grid)), *layers)


def map_picture(roads: Reader, thresholds: Thresholds) -> Bytes:
    """Channels: probability, road pixels, road patches. Thresholds apply before reducing, as in exports."""

    def draw(box: Window) -> Bytes:
        values, valid = roads.read(*box)
        patches = road_patches(patch_levels(values, valid), thresholds["patch"])
        spread = patches.repeat(PATCH_PX, 0).repeat(PATCH_PX, 1)[: box[2], : box[3]]
        return stack(values, road_pixels(values, thresholds["pixel"]), spread)

    return reduced(roads.grid, draw)
