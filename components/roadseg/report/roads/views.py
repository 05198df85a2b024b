"""The images that the page and the PDF show, each with what the ensemble made of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from roadseg.arrays import Bytes
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.schema import Thresholds
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, Reader, Window
from roadseg.geo.scene import as_rgb
from roadseg.messages import counted
from roadseg.report.inputs import Inputs
from roadseg.report.pictures import cut, jpeg, reduced, stack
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


class Shown:
    """The test images or, in a run that has none, the validation images."""

    def __init__(self, inputs: Inputs) -> None:
        test, validation = inputs.ensemble.test, inputs.ensemble.validation
        self.predictions: Predictions = validation if validation and not test.names else test
        self._is_test = self.predictions is test
        self._inputs = inputs

    def title(self, limit: int) -> str:
        count = len(self.predictions.names)
        if not count:
            return "This run has no test or validation images to show"
        images = counted(count, "test image" if self._is_test else "validation image")
        return f"Predictions for {f'the first {limit} of ' if count > limit else ''}{images}"

    def views(self, limit: int) -> Iterator[View]:
        test = self._inputs.ensemble.test
        for name in self.predictions.names[:limit]:
            with self.predictions.open(name) as roads:
                layers = map_picture(roads, test.thresholds).transpose(2, 0, 1)
                yield View(name, roads.grid, jpeg(self._image(name, roads.grid)), *layers)

    def _image(self, name: str, grid: Grid) -> Bytes:
        if not self._is_test:
            image = self._inputs.sample(name).image
            return reduced(grid, lambda window: as_rgb(cut(image, window)))
        with self._inputs.open_image(name) as scene:
            if (scene.grid.height, scene.grid.width) != (grid.height, grid.width):
                raise InputError(
                    f"{name} is {scene.grid.width} x {scene.grid.height} px, but its map is {grid.width} x "
                    f"{grid.height}. Give the images that the predictions were made from."
                )
            return reduced(grid, lambda window: as_rgb(scene.read(*window)[0]))


def map_picture(roads: Reader, thresholds: Thresholds) -> Bytes:
    """Channels: probability, road pixels, road patches. Thresholds apply before reducing, as in exports."""

    def draw(box: Window) -> Bytes:
        values, valid = roads.read(*box)
        patches = road_patches(patch_levels(values, valid), thresholds["patch"])
        spread = patches.repeat(PATCH_PX, 0).repeat(PATCH_PX, 1)[: box[2], : box[3]]
        return stack(values, road_pixels(values, thresholds["pixel"]), spread)

    return reduced(roads.grid, draw)
