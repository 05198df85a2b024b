"""Kaggle's run-length form: `start length` pairs, counted from 1, down each column in turn.

In memory, runs are their *edges*: the rising offsets, counted from 0, at which a mask starts and stops.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roadseg.arrays import Bytes, Flags
from roadseg.data.tables.submission import Table
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, Reader

Edges = NDArray[np.int64]

# pandas, R and some competitions write these for an empty mask.
_NO_RUNS = ("", "-1", "nan", "na", "n/a", "null", "none")
_TELLING_RUNS = 4
_NOT_A_COUNT = re.compile(r"[^0-9\s]|[0-9]{16}")


def find_edges(reader: Reader, is_set: Callable[[Bytes], Flags]) -> Edges:
    found, inside = [], np.False_
    for top, left, height, width in reader.grid.column_blocks():
        pixels = is_set(reader.read(top, left, height, width)[0]).ravel("F")
        found.append(np.flatnonzero(np.diff(pixels, prepend=inside)) + left * height)
        inside = pixels[-1]
    if inside:
        found.append(np.array([reader.grid.height * reader.grid.width]))
    return np.concatenate(found)


def format_runs(edges: Edges) -> str:
    starts, stops = edges[::2], edges[1::2]
    return " ".join(map(str, np.column_stack([starts + 1, stops - starts]).ravel().tolist()))


def table_edges(table: Table) -> dict[str, Edges]:
    """By the table's keys."""
    objects = defaultdict(list)
    for key, value in zip(table.keys, table.values, strict=True):
        objects[key].append(value)
    return {key: parse_runs(table.source, key, rows) for key, rows in objects.items()}


def parse_runs(source: str, key: str, rows: Sequence[str]) -> Edges:
    """Several rows for one mask, one for each object, are joined."""
    return covered([_parse_row(source, key, text) for text in rows or [""]], [1] * max(len(rows), 1), above=0)


def is_empty(text: str) -> bool:
    return text.lower() in _NO_RUNS


def area(edges: Edges) -> int:
    return int(edges[1::2].sum() - edges[::2].sum())


def covered(layers: Sequence[Edges], weights: Sequence[float], above: float) -> Edges:
    """Where the weights of the runs that cover a pixel sum to more than `above`. Needs no image size."""
    offsets, index = np.unique(np.concatenate(layers), return_inverse=True)
    steps = [
        np.tile([weight, -weight], len(edges) // 2) for edges, weight in zip(layers, weights, strict=True)
    ]
    inside = np.bincount(index, np.concatenate(steps), len(offsets)).cumsum() > above
    edges: Edges = offsets[np.diff(inside, prepend=np.False_)]
    return edges


def _parse_row(source: str, key: str, text: str) -> Edges:
    if is_empty(text):
        return np.empty(0, np.int64)
    if not _NOT_A_COUNT.search(text):
        numbers = np.array(text.split(), np.int64)
        if len(numbers) % 2 == 0 and numbers[::2].min() >= 1:
            starts = numbers[::2] - 1
            return np.column_stack([starts, starts + numbers[1::2]]).ravel()
    raise InputError(
        f"{source}: the runs of {key} ('{text[:30]}') are not pairs of whole numbers. Write "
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


def column_height(layers: Sequence[Edges]) -> int | None:
    """The height of the image that these runs are of, if they show it.

    A solid shape has a run in each of its columns, and their starts lie one column apart.
    """
    gaps, counts = np.unique(np.concatenate([np.diff(edges[::2]) for edges in layers]), return_counts=True)
    return (
        int(gaps[counts.argmax()])
        if len(gaps) and counts.max() >= max(counts.sum() / 4, _TELLING_RUNS)
        else None
    )
