"""Predict an image of any size, window by window, keeping only unfinished overlaps in memory."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from roadseg.arrays import Bytes, Flags, Floats
from roadseg.geo.grid import Reader
from roadseg.models.predictor import resize
from roadseg.prediction.windows import Span

Submit = Callable[[Bytes], Future[Floats]]
"""Starts the network on a batch. It runs in its own thread, while this one reads, blends and writes."""

_BATCH_PIXELS = 2**20
_BATCH_WINDOWS = 64


class Block(NamedTuple):
    top: int
    left: int
    probabilities: Floats
    """Height x width x channels."""
    valid: Flags | None


@dataclass
class _Window:
    row: Span
    column: Span
    valid: Flags | None
    index: int | None
    """Its place in its batch. None if it is all nodata, and so is not predicted."""


def predict_blocks(
    scene: Reader, rows: list[Span], columns: list[Span], submit: Submit, channels: int
) -> Iterator[Block]:
    """Yield blended blocks that do not overlap. Pixels shared with a span not in `rows` are incomplete."""
    beside = np.zeros((0, 0, channels), np.float32)
    above: dict[int, Floats] = {}
    for window, probabilities in _predicted(scene, rows, columns, submit, channels):
        row, column = window.row, window.column
        # Weights are a row's times a column's, so blend along the row first, and then down.
        blended = probabilities * column.weights[:, None]
        if column.start:
            blended[:, : beside.shape[1]] += beside
        beside, blended = blended[:, column.done :], blended[:, : column.done]
        blended *= row.weights[:, None, None]
        if (carried := above.get(column.start)) is not None:
            blended[: len(carried)] += carried
        above[column.start] = blended[row.done :].copy()
        valid = None if window.valid is None else window.valid[: row.done, : column.done]
        yield Block(row.start, column.start, blended[: row.done], valid)


def _predicted(
    scene: Reader, rows: list[Span], columns: list[Span], submit: Submit, channels: int
) -> Iterator[tuple[_Window, Floats]]:
    places = list(product(rows, columns))
    pixels = max(rows[0].size * columns[0].size, rows[0].model_px * columns[0].model_px)
    size = min(max(_BATCH_PIXELS // pixels, 1), _BATCH_WINDOWS)
    running = _start(scene, places[:size], submit)
    for end in range(size, len(places) + size, size):
        (windows, answer), running = running, _start(scene, places[end : end + size], submit)
        for window in windows:
            shape = window.row.size, window.column.size
            if answer is None or window.index is None:
                yield window, np.zeros((*shape, channels), np.float32)
            else:
                yield window, resize(answer.result()[window.index], *shape)


def _start(
    scene: Reader, places: list[tuple[Span, Span]], submit: Submit
) -> tuple[list[_Window], Future[Floats] | None]:
    windows, batch = [], list[Bytes]()
    for row, column in places:
        image, valid = scene.read(row.start, column.start, row.size, column.size)
        has_data = valid is None or valid.any()
        windows.append(_Window(row, column, valid, len(batch) if has_data else None))
        if has_data:
            batch.append(resize(image, row.model_px, column.model_px))
    return windows, submit(np.stack(batch)) if batch else None
