"""Join items into the groups that a split must keep together, so that no validation pixel is trained on."""

import math
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadseg.data.dataset.chains import Chains
from roadseg.data.dataset.duplicates import find_copies
from roadseg.data.dataset.footprints import NOWHERE, Footprints, among_copies, on_the_ground, origins
from roadseg.data.dataset.tiling import Tile

# Larger blocks keep more neighbours together, but a split needs enough groups to choose from.
WANTED_GROUPS = 64
MAX_BLOCK_TILES = 8
# Overlapping chips chain into one group. It is cut into the most strips that keep this share of it.
STRIP_COUNTS = (8, 5, 3, 2)
MIN_KEPT_SHARE = 0.7
LEFT_OUT = -1


class Grouping(NamedTuple):
    groups: list[str | None]
    """Each item's group, or None if it shows ground of several and must be left out."""
    duplicates: list[tuple[str, str]]
    """Names of items that are copies of one picture, or overlapping crops of it."""


def block_tiles(tile_count: int) -> int:
    """The side, in tiles, of the squares of a scene that stay together."""
    return min(max(math.isqrt(tile_count // WANTED_GROUPS), 1), MAX_BLOCK_TILES)


def group_tiles(folder: Path, tiles: Sequence[Tile]) -> Grouping:
    """The main tiles must come first. A group is named after its first item.

    Links are rows of two items' indices, the lower first.
    """
    items = [tile.item for tile in tiles]
    main_count = sum(item.role == "main" for item in items)
    cut_from, ground = origins(items), on_the_ground(items)
    same_ground = ground.overlaps(items)
    signatures = [tile.signature for tile in tiles]
    copies = list(find_copies(folder, items, signatures, cut_from.pictures, same_ground))
    layout = among_copies(items, cut_from, copies)
    # Blank tiles, which have no signature, are equal without showing the same ground.
    equal = _sharing((index, item.digest) for index, item in enumerate(items) if len(signatures[index]))
    duplicates = np.unique(np.concatenate([equal, _links(copy[:2] for copy in copies)]), axis=0)
    shared = np.concatenate([duplicates, same_ground, layout.overlaps(items)])
    neighbours = _sharing(enumerate(item.group for item in items))
    # A copy's mirrored corners lie elsewhere than its layout says, so a copied picture stays whole.
    copied = np.flatnonzero(layout.frames[:main_count] != NOWHERE)
    links = np.concatenate([shared, neighbours, _links(zip(cut_from.pictures[copied], copied, strict=True))])

    chains = Chains(main_count)
    for first, second in links[links[:, 1] < main_count]:
        chains.join(int(first), int(second))
    leaders = chains.leaders()
    _cut_into_strips(leaders, (ground, layout), shared[shared[:, 1] < main_count])
    return Grouping(
        [
            None if leader == LEFT_OUT else items[leader].name
            for leader in _with_additional(leaders, len(items), links)
        ],
        [(items[first].name, items[second].name) for first, second in duplicates],
    )


def _with_additional(leaders: np.ndarray, count: int, links: np.ndarray) -> list[int]:
    """Additional items are never validated on, so each may join a main group but never merges two."""
    everyone = [*leaders.tolist(), *range(len(leaders), count)]
    main, additional = links[(links[:, 0] < len(leaders)) & (links[:, 1] >= len(leaders))].T
    for index, leader in np.unique(np.column_stack([additional, leaders[main]]), axis=0).tolist():
        if leader != LEFT_OUT:
            everyone[index] = leader if everyone[index] == index else LEFT_OUT
    return everyone


def _cut_into_strips(leaders: np.ndarray, layouts: Sequence[Footprints], shared: np.ndarray) -> None:
    """Cut up a group that holds most of the data, leaving out the items that lie across the cuts."""
    members = np.flatnonzero(leaders == np.bincount(leaders).argmax())
    whole = [one for one in layouts if one.frames[members[0]] != NOWHERE and not np.ptp(one.frames[members])]
    if 2 * len(members) <= len(leaders) or not whole:
        return
    centres = whole[0].corners[members].mean(axis=1)
    along = centres[:, np.ptp(centres, axis=0).argmax()]
    for count in STRIP_COUNTS if np.ptp(along) else ():
        strips = np.full(len(leaders), LEFT_OUT)
        strips[members] = np.minimum((along - along.min()) / np.ptp(along) * count, count - 1)
        for link in np.unique(shared[strips[shared[:, 0]] != strips[shared[:, 1]]], axis=0):
            if LEFT_OUT not in strips[link]:
                strips[link[strips[link].argmax()]] = LEFT_OUT
        kept = members[strips[members] != LEFT_OUT]
        _, firsts, numbers = np.unique(strips[kept], return_index=True, return_inverse=True)
        if len(kept) >= MIN_KEPT_SHARE * len(members) and len(firsts) > 1:
            leaders[members] = LEFT_OUT
            leaders[kept] = kept[firsts][numbers]
            return


def _sharing(keys: Iterable[tuple[int, Hashable]]) -> np.ndarray:
    """Links from the first item with a key to the others that have it."""
    first: dict[Hashable, int] = {}
    return _links((first[key], index) for index, key in keys if first.setdefault(key, index) != index)


def _links(pairs: Iterable[tuple[int, int]]) -> np.ndarray:
    return np.array(list(pairs), np.int32).reshape(-1, 2)
