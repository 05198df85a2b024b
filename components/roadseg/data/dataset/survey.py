"""A first look at every image, to choose the one value scale and resolution that a dataset has."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roadseg.geo import depth
from roadseg.geo.grid import Grid
from roadseg.geo.imagery import Imagery
from roadseg.geo.opening import open_raster
from roadseg.geo.scene import StoredScene
from roadseg.settings.data import DataSettings

POOLED_PIXELS = 2_000_000


class Survey(NamedTuple):
    grid: Grid
    values: np.ndarray | None
    """A sample, as pixels x bands, if the image needs a measured scale."""


def declared_imagery(settings: DataSettings) -> Imagery:
    return Imagery(
        bands=settings.bands,
        infrared=settings.infrared,
        upright=settings.upright,
        blank_fill=settings.blank_fill is not False,
        value_ranges=(settings.value_range,) * len(settings.bands) if settings.value_range else None,
        resolution_m=settings.resolution_m,
    )


def survey(uri: str, imagery: Imagery, image_count: int) -> Survey:
    with open_raster(uri) as raster:
        scene = StoredScene(raster, imagery)
        if not scene.is_deep or imagery.value_ranges or depth.widened_range(scene.sample):
            return Survey(raster.grid, None)
        step = len(scene.sample) * image_count // POOLED_PIXELS + 1
        return Survey(raster.grid, scene.sample[::step].copy())


def measured_imagery(declared: Imagery, surveys: Sequence[Survey], main: Sequence[Survey]) -> Imagery:
    """What the settings leave open is taken from the images."""
    samples = [found.values for found in surveys if found.values is not None]
    return declared.model_copy(
        update={
            "value_ranges": depth.measured_ranges(np.concatenate(samples))
            if samples
            else declared.value_ranges,
            "resolution_m": declared.resolution_m or usual_resolution_m(main),
        }
    )


def usual_resolution_m(surveys: Sequence[Survey]) -> float | None:
    """The median, if at least half of the images are georeferenced."""
    known = [resolution for found in surveys if (resolution := found.grid.resolution_m)]
    return float(f"{statistics.median_low(known):.4g}") if known and 2 * len(known) >= len(surveys) else None
