"""The weighted mean of members' probabilities, and how far the members lie from it."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from roadseg.artifacts.maps import as_bytes, blocks, write_map
from roadseg.artifacts.predictions import DISAGREEMENT, MAPS, Predictions
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, all_valid


def write_mean(
    name: str,
    members: Sequence[tuple[Predictions, float]],
    folder: Path,
    credits: Sequence[str],
    spread: bool,
) -> str:
    """Members come with their weights. Writes one image's map, and its disagreement if `spread`."""
    total = sum(weight for _, weight in members)
    with ExitStack() as stack:
        readers = [stack.enter_context(member.open(name)) for member, _ in members]
        grid = common_grid(name, [(m.source, r.grid) for (m, _), r in zip(members, readers, strict=True)])
        means = stack.enter_context(write_map(folder / MAPS, name, grid, credits))
        spreads = (
            stack.enter_context(write_map(folder / DISAGREEMENT, name, grid, credits)) if spread else None
        )
        channels = readers[0].read(0, 0, 1, 1)[0].shape[2:]
        for top, left, height, width in blocks(grid, math.prod(channels)):
            mean, mean_square = np.zeros((2, height, width, *channels), np.float32)
            valid = None
            for reader, (_, weight) in zip(readers, members, strict=True):
                values, own_valid = reader.read(top, left, height, width)
                weighted = values * np.float32(weight / total)
                mean += weighted
                mean_square += np.multiply(weighted, values, out=weighted)
                valid = all_valid(valid, own_valid)
            means.write(top, left, as_bytes(mean), valid)
            if spreads:
                mean_square -= np.square(mean, out=mean)
                deviation = np.sqrt(np.abs(mean_square, out=mean_square), out=mean_square)
                spreads.write(top, left, as_bytes(deviation, 2), valid)
    return means.file


def common_grid(name: str, grids: Sequence[tuple[str, Grid]]) -> Grid:
    """The grid that several sources have for one image, with its georeference if any has one."""
    source, grid = next((pair for pair in grids if pair[1].crs), grids[0])
    for other_source, other in grids:
        if (other.height, other.width) != (grid.height, grid.width):
            raise InputError(
                f"{name} is {grid.width}x{grid.height} in {source} but {other.width}x{other.height} in "
                f"{other_source}. Both must come from the same image."
            )
        if not other.coincides_with(grid):
            raise InputError(
                f"{name} lies in different places in {source} and {other_source}. "
                "Both must come from the same image."
            )
    return grid
