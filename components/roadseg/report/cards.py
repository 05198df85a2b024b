"""The pictures of a page, and those that every task's page has: the places to label next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roadseg.artifacts.maps import highest, open_map
from roadseg.artifacts.predictions import DISAGREEMENT
from roadseg.artifacts.review import Place
from roadseg.geo.scene import as_rgb
from roadseg.paths import without_suffix
from roadseg.report.inputs import Inputs
from roadseg.report.pictures import jpeg, tint

_DISAGREEMENT_COLOUR = "#ff2dd1"


class GraphDrawing(NamedTuple):
    """SVG path data, in the picture's pixels."""

    edges: str
    nodes: str
    stroke_px: float


@dataclass(frozen=True)
class Card:
    name: str
    caption: str
    height: int
    width: int
    image: bytes
    overlays: Sequence[bytes]
    graph: GraphDrawing | None = None


def place_card(rank: int, place: Place, inputs: Inputs) -> Card:
    window = place.top, place.left, place.height, place.width
    file = next(file for file in inputs.ensemble.manifest.maps if without_suffix(file) == place.name)
    with (
        inputs.open_image(place.name) as scene,
        open_map(inputs.ensemble.folder / DISAGREEMENT / file) as spread,
    ):
        image, disagreement = as_rgb(scene.read(*window)[0]), spread.read(*window)[0]
    disagreement = highest(np.atleast_3d(disagreement)[..., : len(inputs.dataset.labels.classes)])
    where = f"x {place.left}, y {place.top}"
    if place.latitude is not None:
        where = f"{place.latitude:.5f}, {place.longitude:.5f}"
    # Members differ a little everywhere. Squaring, against the place's own highest, leaves the hot spots.
    stretched = (255 * (disagreement / max(disagreement.max(), 1)) ** 2).astype(np.uint8)
    merit = f"disagreement {place.disagreement:.2f}" if place.disagreement else f"doubt {place.doubt:.2f}"
    caption = f"{where} · {merit}"
    overlays = [tint(stretched, _DISAGREEMENT_COLOUR)]
    return Card(f"{rank}. {place.name}", caption, place.height, place.width, jpeg(image), overlays)
