"""Kaggle's run-length form: `start length` pairs, counted from 1, down each column in turn.

In memory, runs are their *edges*: the rising offsets, counted from 0, at which road starts and stops.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roadseg.arrays import Bytes, Flags
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, Reader
from roadseg.roads.metrics import road_pixels
from roadseg.roads.submissions.table import Table

Edges = NDArray[np.int64]

# pandas, R and some competitions write these for an image without road.
_NO_RUNS = ("", "-1", "nan", "na", "n/a", "null", "none")
_NOT_A_COUNT = re.compile(r"[^0-9\s]|[0-9]{16}")


def find_edges(reader: Reader, threshold: float) -> Edges:
    found, on_road = [], np.False_
    for top, left, height, width in reader.grid.column_blocks():
        road = road_pixels(reader.read(top, left, height, width)[0], threshold).ravel("F")
        found.append(np.flatnonzero(np.diff(road, prepend=on_road)) + left * height)
        on_road = road[-1]
    if on_road:
        found.append(np.array([reader.grid.height * reader.grid.width]))
    return np.concatenate(found)


def format_runs(edges: Edges) -> str:
    starts, stops = edges[::2], edges[1::2]
    return " ".join(map(str, np.column_stack([starts + 1, stops - starts]).ravel().tolist()))


def table_edges(table: Table) -> dict[str, Edges]:
    """Each image's road. Several rows for one image, one for each object, are joined."""
    objects = defaultdict(list)
    for key, value in zip(table.keys, table.values, strict=True):
        objects[key].append(_parse_runs(table, key, value))
    return {key: covered(rows, [1] * len(rows), above=0) for key, rows in objects.items()}


def covered(layers: Sequence[Edges], weights: Sequence[float], above: float) -> Edges:
    """Where the weights of the runs that cover a pixel sum to more than `above`. Needs no image size."""
    offsets, index = np.unique(np.concatenate(layers), return_inverse=True)
    steps = [
        np.tile([weight, -weight], len(edges) // 2) for edges, weight in zip(layers, weights, strict=True)
    ]
    road = np.bincount(index, np.concatenate(steps), len(offsets)).cumsum() > above
    edges: Edges = offsets[np.diff(road, prepend=np.False_)]
    return edges


def _parse_runs(table: Table, key: str, text: str) -> Edges:
    if text.lower() in _NO_RUNS:
        return np.empty(0, np.int64)
    if not _NOT_A_COUNT.search(text):
        numbers = np.array(text.split(), np.int64)
        if len(numbers) % 2 == 0 and numbers[::2].min() >= 1:
            starts = numbers[::2] - 1
            return np.column_stack([starts, starts + numbers[1::2]]).ravel()
    raise InputError(
        f"{table.source}: the runs of {key} ('{text[:30]}') are not pairs of whole numbers. Write "
        "'start length start length ...', with pixels counted from 1."
    )


@dataclass(frozen=True)
class RunMask:
    """Runs, read as a mask."""

    grid: Grid
    edges: Edges

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        start, stop = left * self.grid.height, (left + width) * self.grid.height
        first, last = np.searchsorted(self.edges, [start, stop], "right")
        lengths = np.diff(self.edges[first:last], prepend=start, append=stop)
        values = (np.arange(first, last + 1) % 2 * 255).astype(np.uint8)
        columns = np.repeat(values, lengths).reshape(width, self.grid.height)
        return np.ascontiguousarray(columns[:, top : top + height].T), None


def run_mask(source: str, name: str, edges: Edges, grid: Grid | None) -> RunMask:
    if grid is None:
        raise InputError(
            f"{source} holds run lengths, which do not say how large an image is. Export it with "
            "--images PATH or --size WIDTHxHEIGHT."
        )
    if len(edges) and edges[-1] > grid.height * grid.width:
        raise InputError(
            f"{source}: the runs of {name} reach pixel {edges[-1]:,}, beyond the end of a "
            f"{grid.width}x{grid.height} image. Check that the file is for these images."
        )
    return RunMask(grid, edges)
