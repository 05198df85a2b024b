"""The images that a report shows: the test images or, in a run that has none, the validation images."""

from roadseg.arrays import Bytes
from roadseg.artifacts.predictions import Predictions
from roadseg.errors import InputError
from roadseg.geo.grid import Grid
from roadseg.geo.scene import as_rgb
from roadseg.messages import counted
from roadseg.report.inputs import Inputs
from roadseg.report.pictures import cut, reduced


class Shown:
    def __init__(self, inputs: Inputs) -> None:
        test, validation = inputs.ensemble.test, inputs.ensemble.validation
        self.predictions: Predictions = validation if validation and not test.names else test
        self.is_test = self.predictions is test
        self._inputs = inputs

    def title(self, limit: int) -> str:
        count = len(self.predictions.names)
        if not count:
            return "This run has no test or validation images to show"
        images = counted(count, "test image" if self.is_test else "validation image")
        return f"Predictions for {f'the first {limit} of ' if count > limit else ''}{images}"

    def picture(self, name: str, grid: Grid) -> Bytes:
        """Reduced. `grid` is that of the image's prediction."""
        if not self.is_test:
            return sample_picture(self._inputs.sample(name).image)
        with self._inputs.open_image(name) as scene:
            if (scene.grid.height, scene.grid.width) != (grid.height, grid.width):
                raise InputError(
                    f"{name} is {scene.grid.width} x {scene.grid.height} px, but its map is {grid.width} x "
                    f"{grid.height}. Give the images that the predictions were made from."
                )
            return reduced(grid, lambda window: as_rgb(scene.read(*window)[0]))


def sample_picture(image: Bytes) -> Bytes:
    return reduced(Grid(*image.shape[:2]), lambda window: as_rgb(cut(image, window)))
