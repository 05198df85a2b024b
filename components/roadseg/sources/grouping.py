"""Join items into the groups that a split must keep together, so that no validation pixel is trained on."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from roadseg.artifacts.dataset import Item
from roadseg.sources.duplicates import duplicate_pairs
from roadseg.sources.tiling import Tile

# Larger blocks keep more neighbours together, but a split needs enough groups to choose from.
WANTED_GROUPS = 64
MAX_BLOCK_TILES = 8
# Chips that only abut may still overlap by a rounded pixel.
MIN_OVERLAP_PX = 1.5


def block_tiles(tile_count: int) -> int:
    """The side, in tiles, of the squares of a scene that stay together."""
    return min(max(math.isqrt(tile_count // WANTED_GROUPS), 1), MAX_BLOCK_TILES)


def grouped(folder: Path, tiles: Sequence[Tile]) -> tuple[list[Item], list[tuple[str, str]]]:
    """The items with their final groups, and the names of those that are the same picture."""
    items = [tile.item for tile in tiles]
    signatures = np.array([tile.signature for tile in tiles])
    copies = sorted(
        {
            *_sharing([item.digest for item in items]),
            *map(_ordered, duplicate_pairs(folder, items, signatures)),
        }
    )
    leaders = list(range(len(items)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    for pair in (*copies, *_sharing([item.group for item in items]), *_overlapping(items)):
        first, second = _ordered((leader(pair[0]), leader(pair[1])))
        leaders[second] = first
    return (
        [item.model_copy(update={"group": items[leader(index)].name}) for index, item in enumerate(items)],
        [(items[first].name, items[second].name) for first, second in copies],
    )


def _ordered(pair: tuple[int, int]) -> tuple[int, int]:
    return min(pair), max(pair)


def _sharing(keys: Sequence[str]) -> Iterator[tuple[int, int]]:
    first: dict[str, int] = {}
    return ((first[key], index) for index, key in enumerate(keys) if first.setdefault(key, index) != index)


def _overlapping(items: Sequence[Item]) -> list[tuple[int, int]]:
    placed = np.flatnonzero([item.corners is not None for item in items])
    if not placed.size:
        return []
    import shapely

    corners = np.array([items[index].corners for index in placed])
    # Keeps a tile across the antimeridian from stretching round the globe.
    corners[..., 0] = np.unwrap(corners[..., 0], period=360)
    centres = corners.mean(axis=1, keepdims=True)
    sides_px = np.array([min(items[index].height, items[index].width) for index in placed])
    inner = shapely.polygons(centres + (corners - centres) * (1 - MIN_OVERLAP_PX / sides_px)[:, None, None])
    first, second = placed[shapely.STRtree(inner).query(inner, predicate="intersects")]
    return list(zip(first.tolist(), second.tolist(), strict=True))
