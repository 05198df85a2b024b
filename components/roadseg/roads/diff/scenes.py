"""The predicted side of a comparison: for each image, its roads and the ground on which they were sought."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from roadseg.artifacts.predictions import Predictions
from roadseg.data.labels.drawing import Drawing
from roadseg.data.road_file import RoadFile
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, Reader, ValidWhere
from roadseg.geo.imagery import Imagery
from roadseg.geo.opening import open_raster
from roadseg.geo.scene import open_scene
from roadseg.messages import some_of
from roadseg.roads.graph.file_lines import centrelines, covered_ground, grid_around
from roadseg.roads.graph.network import Numbers, Shapes
from roadseg.roads.graph.tracing import trace
from roadseg.roads.metrics import PIXEL_THRESHOLD
from roadseg.settings.graph import GraphSettings


class Seen(NamedTuple):
    lines: Shapes
    """In the scene's pixels."""
    widths_m: Numbers
    confidences: Numbers
    surface: Reader
    """Road probability x 255, valid where there was imagery."""
    threshold: float


@dataclass(frozen=True)
class Scene:
    name: str
    grid: Grid
    open: Callable[[], AbstractContextManager[Seen]]
    image: str | None
    """The imagery, if the user gave it."""


def map_scenes(predictions: Predictions, images: Mapping[str, str], graph: GraphSettings) -> list[Scene]:
    @contextmanager
    def traced(name: str) -> Iterator[Seen]:
        with predictions.open(name) as surface:
            found = trace(surface, predictions.thresholds["pixel"], graph)
            yield Seen(found.lines, found.widths, found.confidences, surface, predictions.thresholds["pixel"])

    if not predictions.names:
        raise InputError(f"{predictions.source} holds no maps. Predict some images first.")
    if not predictions.sized:
        raise InputError(
            f"{predictions.source} is a CSV, which has no place on Earth. Turn it into maps first, with "
            "`roadseg export --format geotiff --images IMAGES`."
        )
    if len(images) == len(predictions.names) == 1:
        images = dict(zip(predictions.names, images.values(), strict=True))
    if images and (lacking := [name for name in predictions.names if name not in images]):
        raise InputError(f"--images has no image named {some_of(lacking)}. Give those that were predicted.")
    scenes = []
    for name in predictions.names:
        with predictions.open(name) as surface:
            grid = _placed(surface.grid, f"{name} in {predictions.source}")
        if images and not _image_grid(images[name]).coincides_with(grid):
            raise InputError(f"{images[name]} is not the image of the map {name}. Give what was predicted.")
        scenes.append(Scene(name, grid, partial(traced, name), images.get(name)))
    return scenes


def file_scenes(file: RoadFile, name: str, images: Mapping[str, str], graph: GraphSettings) -> list[Scene]:
    """Without images, the file's own roads must tell which ground it covers."""

    def seen_on(surface: Reader) -> Seen:
        lines, widths_m, owners = centrelines(file.roads, surface.grid, graph)
        confidences = np.array([_confidence(file.attributes[owner].get("confidence")) for owner in owners])
        return Seen(lines, widths_m, confidences, surface, PIXEL_THRESHOLD)

    @contextmanager
    def on_image(uri: str) -> Iterator[Seen]:
        with open_scene(uri, Imagery()) as image:
            yield seen_on(ValidWhere(Drawing(file.roads, image.grid), image))

    if images:
        grids = {name: _placed(_image_grid(uri), uri) for name, uri in images.items()}
        if len(file.roads) and not any(len(file.roads.shapes(grid)) for grid in grids.values()):
            raise InputError(f"{file.source} has no road on --images. Give the images that it was made from.")
        return [Scene(name, grids[name], partial(on_image, uri), uri) for name, uri in images.items()]
    if not len(file.roads):
        raise InputError(f"{file.source} holds no road, so its ground is unknown. Give that as --images.")
    grid = grid_around([file])
    return [Scene(name, grid, lambda: nullcontext(seen_on(covered_ground(file.roads, grid))), None)]


def _image_grid(uri: str) -> Grid:
    with open_raster(uri) as raster:
        return raster.grid


def _placed(grid: Grid, source: str) -> Grid:
    if grid.crs is None:
        raise InputError(f"{source} has no georeference, so no map can be laid on it. Use GeoTIFFs.")
    return grid


def _confidence(value: object) -> float:
    """A file that states none, or states it on another scale, is taken at its word."""
    return float(value) if isinstance(value, int | float) and 0 <= value <= 1 else 1
