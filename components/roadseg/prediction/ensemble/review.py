"""Rank places by how much an ensemble's members disagree on them."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from roadseg.artifacts.maps import blocks, highest, open_map
from roadseg.artifacts.predictions import DISAGREEMENT, MAPS
from roadseg.artifacts.review import Place, write_places
from roadseg.geo.grid import LON_LAT, Grid
from roadseg.paths import without_suffix
from roadseg.threads import each

PLACE_PX = 256
_DOUBT = np.rint(4 * np.arange(256) * (1 - np.arange(256) / 255)).astype(np.uint8)


def write_review(folder: Path, files: Sequence[str], count: int, classes: int) -> None:
    """From the finished maps/ and disagreement/ in a folder."""
    ranked = each(lambda file: _best_places(folder, file, count, classes), files)
    write_places(folder, heapq.nlargest(count, chain.from_iterable(ranked), _merit))


def _merit(place: Place) -> tuple[float, float]:
    return place.disagreement, place.doubt


def _best_places(folder: Path, file: str, count: int, classes: int) -> list[Place]:
    with open_map(folder / MAPS / file) as mean, open_map(folder / DISAGREEMENT / file) as spread:

        def places() -> Iterator[Place]:
            for block in blocks(mean.grid, classes):
                values, spreads = (
                    np.atleast_3d(reader.read(*block)[0])[..., :classes] for reader in (mean, spread)
                )
                doubt = highest(cv2.LUT(values.reshape(len(values), -1), _DOUBT).reshape(values.shape))
                disagreement = highest(spreads)
                for y, x, height, width in Grid(*block[2:]).blocks(PLACE_PX):
                    cell = np.s_[y : y + height, x : x + width]
                    yield Place(
                        name=without_suffix(file),
                        top=block[0] + y,
                        left=block[1] + x,
                        height=height,
                        width=width,
                        disagreement=_mean(disagreement[cell]),
                        doubt=_mean(doubt[cell]),
                    )

        best = heapq.nlargest(count, (place for place in places() if any(_merit(place))), _merit)
        return [_located(place, mean.grid) for place in best]


def _mean(cell: np.ndarray) -> float:
    """A smaller place at the edge counts as padded with zeros."""
    return round(int(cell.sum()) / (255 * PLACE_PX**2), 5)


def _located(place: Place, grid: Grid) -> Place:
    if grid.crs is None:
        return place
    centre = np.array([[place.left + place.width / 2, place.top + place.height / 2]])
    longitude, latitude = grid.to_crs(centre, LON_LAT)[0].round(7).tolist()
    return place.model_copy(update={"longitude": longitude, "latitude": latitude})
