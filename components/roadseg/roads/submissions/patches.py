"""The course's CSV: one row for each 16x16 patch, `NNN_x_y,label`, with x as the outer loop."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.data.tables.ids import PATCH_ID
from roadseg.data.tables.submission import Table
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, Reader
from roadseg.messages import some_of
from roadseg.roads.metrics import PATCH_PX, patch_levels, road_patches

_LABEL = re.compile(r"(?P<road>\+?0*1([.,]0*)?(e[+-]?0+)?|true)|[+-]?0+([.,]0*)?(e[+-]?0+)?|false", re.I)


def patch_rows(image_id: str, reader: Reader, threshold: float) -> Iterator[tuple[str, str]]:
    offsets = range(0, reader.grid.height, PATCH_PX)
    for top, left, height, width in reader.grid.column_blocks():
        road = road_patches(patch_levels(*reader.read(top, left, height, width)), threshold)
        for x, column in zip(range(left, left + width, PATCH_PX), road.T.tolist(), strict=True):
            for y, label in zip(offsets, column, strict=True):
                yield f"{image_id}_{x}_{y}", "1" if label else "0"


def patch_labels(table: Table) -> Flags:
    """Each row's label."""
    spellings = {value: _LABEL.fullmatch(value) for value in set(table.values)}
    if not all(spellings.values()):
        rows = zip(table.ids, table.values, strict=True)
        wrong = [f"{key} has '{value[:20]}'" for key, value in rows if not spellings[value]]
        raise InputError(f"{table.source}: a prediction must be 0 or 1, but {some_of(wrong)}. Correct them.")
    road = {value for value, match in spellings.items() if match and match["road"]}
    return np.fromiter(map(road.__contains__, table.values), np.bool_, len(table.values))


def require_unique(table: Table) -> None:
    if len(set(table.keys)) < len(table.keys):
        repeated = [key for key, count in Counter(table.keys).items() if count > 1]
        raise InputError(f"{table.source} has several rows for {some_of(repeated)}. Keep one row for each.")


def patch_grids(table: Table) -> dict[str, Flags]:
    """Each image's labels, as rows and columns of patches."""
    require_unique(table)
    images: dict[str, dict[tuple[int, int], bool]] = defaultdict(dict)
    for key, label in zip(table.keys, patch_labels(table).tolist(), strict=True):
        match = PATCH_ID.fullmatch(key)
        if not match or int(match[2]) % PATCH_PX or int(match[3]) % PATCH_PX:
            raise InputError(
                f"{table.source}: '{key}' is not a patch id. Write IMAGE_X_Y with offsets that are "
                f"multiples of {PATCH_PX}, such as 007_0_16."
            )
        images[match[1]][int(match[3]) // PATCH_PX, int(match[2]) // PATCH_PX] = label
    return {name: _as_grid(table, name, labels) for name, labels in images.items()}


def _as_grid(table: Table, name: str, labels: dict[tuple[int, int], bool]) -> Flags:
    rows, columns = np.array(list(labels)).T
    height, width = int(rows.max()) + 1, int(columns.max()) + 1
    if len(labels) < height * width:
        x, y = next((x, y) for x in range(width) for y in range(height) if (y, x) not in labels)
        raise InputError(
            f"{table.source} lacks {height * width - len(labels):,} patches of image {name}, the first being "
            f"{name}_{x * PATCH_PX}_{y * PATCH_PX}. It may be cut off: write or copy it again."
        )
    grid = np.zeros((height, width), np.bool_)
    grid[rows, columns] = list(labels.values())
    return grid


@dataclass(frozen=True)
class PatchMask:
    """Patch labels, read as a mask."""

    grid: Grid
    labels: Flags

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        rows, columns = np.arange(top, top + height) // PATCH_PX, np.arange(left, left + width) // PATCH_PX
        return self.labels[rows][:, columns] * np.uint8(255), None


def patch_mask(source: str, name: str, labels: Flags, grid: Grid | None) -> PatchMask:
    """Without the image's grid, its last patches are taken to be whole."""
    rows, columns = labels.shape
    grid = grid or Grid(rows * PATCH_PX, columns * PATCH_PX, None, None)
    if (-(-grid.height // PATCH_PX), -(-grid.width // PATCH_PX)) != labels.shape:
        raise InputError(
            f"{source}: image {name} has patches for {columns * PATCH_PX}x{rows * PATCH_PX} pixels, but is "
            f"{grid.width}x{grid.height}. Check that the file is whole and is for these images."
        )
    return PatchMask(grid, labels)
