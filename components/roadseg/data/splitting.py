"""Choose the items that members validate on. A group of items always stays together."""

import hashlib
from collections import Counter
from collections.abc import Sequence

from roadseg.artifacts.dataset import Item
from roadseg.errors import InputError
from roadseg.settings.training import AugmentSettings


def fold_of_groups(items: Sequence[Item], settings: AugmentSettings) -> dict[str, int]:
    """The fold of each group that has one. Items of other groups are always trained on."""
    main = [item for item in items if item.role == "main"]
    sizes = Counter(item.group for item in main)
    with_road = {item.group for item in main if item.road_share > 0}
    # Groups with road come first, so that every fold gets some. The order follows from names alone.
    groups = sorted(sizes, key=lambda g: (g not in with_road, _shuffled(settings.seed, g)))
    if settings.folds == 1 and settings.validation_share == 0:
        return {}
    if len(with_road) < 2:
        raise InputError(
            "The data has only one separate image or area with road: too few to keep some for validation. "
            "Add data, lower data.tile_px, or set augment.folds=1 and augment.validation_share=0."
        )
    if settings.folds > 1:
        count = min(settings.folds, len(with_road))
        return {group: index % count for index, group in enumerate(groups)}
    roads, bare = groups[: len(with_road)], groups[len(with_road) :]
    count = min(max(round(len(roads) * settings.validation_share), 1), len(roads) - 1)
    return dict.fromkeys(roads[:count] + bare[: round(len(bare) * settings.validation_share)], 0)


def _shuffled(seed: int, name: str) -> bytes:
    return hashlib.sha256(f"{seed} {name}".encode()).digest()
