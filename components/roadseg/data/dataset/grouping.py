"""Join items into the groups that a split must keep together, so that no validation pixel is trained on."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadseg.artifacts.dataset import Item
from roadseg.data.dataset.duplicates import duplicate_pairs
from roadseg.data.dataset.tiling import Tile

# Larger blocks keep more neighbours together, but a split needs enough groups to choose from.
WANTED_GROUPS = 64
MAX_BLOCK_TILES = 8
# Chips that only abut may still overlap by a rounded pixel.
MIN_OVERLAP_PX = 1.5
# Overlapping chips chain into one group. It is cut into the most strips that keep this share of it.
STRIP_COUNTS = (8, 5, 3, 2)
MIN_KEPT_SHARE = 0.7

Link = tuple[int, int]  # indices of two items, the lower first


class Grouping(NamedTuple):
    groups: list[str | None]
    """Each item's group, or None if it shows ground of several and must be left out."""
    duplicates: list[tuple[str, str]]
    """Names of items that are the same picture."""


def block_tiles(tile_count: int) -> int:
    """The side, in tiles, of the squares of a scene that stay together."""
    return min(max(math.isqrt(tile_count // WANTED_GROUPS), 1), MAX_BLOCK_TILES)


def group_tiles(folder: Path, tiles: Sequence[Tile]) -> Grouping:
    """The main tiles must come first. A group is named after its first item."""
    items = [tile.item for tile in tiles]
    main_count = sum(item.role == "main" for item in items)
    similar = duplicate_pairs(folder, items, np.array([tile.signature for tile in tiles]))
    copies = sorted({*_sharing([item.digest for item in items]), *((min(p), max(p)) for p in similar)})
    shared = [*copies, *_overlapping(items)]
    neighbours = _sharing([item.group for item in items])
    links = sorted({*shared, *neighbours})
    leaders = _leaders(main_count, (link for link in links if link[1] < main_count))
    _cut_into_strips(items, leaders, sorted(shared))

    # Additional items are never validated on, so each may join a main group but never merges two.
    touched = defaultdict(set)
    for first, second in links:
        if first < main_count <= second and leaders[first] is not None:
            touched[second].add(leaders[first])
    for index in range(main_count, len(items)):
        leaders.append(None if len(touched[index]) > 1 else next(iter(touched[index]), index))
    return Grouping(
        [None if leader is None else items[leader].name for leader in leaders],
        [(items[first].name, items[second].name) for first, second in copies],
    )


def _leaders(count: int, links: Iterable[Link]) -> list[int | None]:
    """For each item, the first one that it is linked to through any chain."""
    parents = list(range(count))

    def leader(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for link in links:
        first, second = sorted(map(leader, link))
        parents[second] = first
    return [leader(index) for index in range(count)]


def _cut_into_strips(items: Sequence[Item], leaders: list[int | None], shared: Sequence[Link]) -> None:
    """Cut up a group that holds most of the data, leaving out the items that lie across the cuts."""
    largest, size = Counter(leaders).most_common(1)[0]
    members = [index for index, leader in enumerate(leaders) if leader == largest]
    if 2 * size <= len(leaders) or any(items[index].corners is None for index in members):
        return
    centres = np.array([items[index].corners for index in members]).mean(axis=1)
    along = centres[:, np.ptp(centres, axis=0).argmax()]
    for count in STRIP_COUNTS if np.ptp(along) else ():
        numbers = np.minimum((along - along.min()) / np.ptp(along) * count, count - 1).astype(int)
        strips = dict(zip(members, numbers.tolist(), strict=True))
        for first, second in shared:
            if first in strips and second in strips and strips[first] != strips[second]:
                del strips[max(first, second, key=strips.__getitem__)]
        firsts = {strip: index for index, strip in reversed(strips.items())}
        if len(strips) >= MIN_KEPT_SHARE * size and len(firsts) > 1:
            for index in members:
                leaders[index] = firsts[strips[index]] if index in strips else None
            return


def _sharing(keys: Sequence[str]) -> Iterator[Link]:
    first: dict[str, int] = {}
    return ((first[key], index) for index, key in enumerate(keys) if first.setdefault(key, index) != index)


def _overlapping(items: Sequence[Item]) -> list[Link]:
    placed = [index for index, item in enumerate(items) if item.corners]
    if not placed:
        return []
    import shapely

    corners = np.array([items[index].corners for index in placed])
    # Keeps a tile across the antimeridian from stretching round the globe.
    corners[..., 0] = np.unwrap(corners[..., 0], period=360)
    centres = corners.mean(axis=1, keepdims=True)
    sides_px = np.array([min(items[index].height, items[index].width) for index in placed])
    inner = shapely.polygons(centres + (corners - centres) * (1 - MIN_OVERLAP_PX / sides_px)[:, None, None])
    pairs = shapely.STRtree(inner).query(inner, predicate="intersects").T.tolist()
    return [(placed[first], placed[second]) for first, second in pairs if first < second]
