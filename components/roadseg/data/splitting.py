"""Choose the items that members validate on. A group of items always stays together."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence

from roadseg.artifacts.dataset import Item
from roadseg.errors import InputError
from roadseg.settings.training import AugmentSettings


def fold_of_groups(
    items: Sequence[Item], settings: AugmentSettings, seen: Collection[str] = ()
) -> dict[str, int]:
    """The fold of each group that has one. Items of other groups are always trained on.

    `seen` are the groups that the run to be fine-tuned has trained on, which cannot validate.
    """
    every = [item for item in items if item.role == "main"]
    main = [item for item in every if item.group not in seen]
    sizes = Counter(item.group for item in main)
    labelled = {item.group for item in main if any(item.class_shares)}
    # Groups with labels come first, so that every fold gets some. The order follows from names alone.
    groups = sorted(sizes, key=lambda g: (g not in labelled, _shuffled(settings.seed, g)))
    if settings.folds == 1 and settings.validation_share == 0:
        return {}
    if len(labelled) < 2 and seen:
        raise InputError(
            "The run in --from has trained on nearly all of this data, so too little is left for validation. "
            "Add data, or set augment.folds=1 and augment.validation_share=0."
        )
    if len(labelled) < 2:
        raise InputError(_too_few_message(sizes, labelled))
    filled, bare = groups[: len(labelled)], groups[len(labelled) :]
    if settings.folds > 1:
        loads, folds = [0] * min(settings.folds, len(filled)), {}
        # Large groups go first, so that small ones can even the folds out.
        for group in sorted(groups, key=lambda g: (g not in labelled, -sizes[g])):
            folds[group] = loads.index(min(loads))
            loads[folds[group]] += sizes[group]
        return folds
    share = min(settings.validation_share * len(every) / len(main), 1)
    chosen = _share_of(filled, sizes, share)[: len(filled) - 1] or [min(filled, key=sizes.__getitem__)]
    return dict.fromkeys(chosen + _share_of(bare, sizes, share), 0)


def _share_of(groups: Sequence[str], sizes: Counter[str], share: float) -> list[str]:
    """The first groups that make up a share of the items, passing over any that is too large."""
    chosen, wanted = [], round(share * sum(sizes[group] for group in groups))
    for group in groups:
        if sizes[group] < 2 * wanted:
            chosen.append(group)
            wanted -= sizes[group]
    return chosen


def _too_few_message(sizes: Counter[str], labelled: set[str]) -> str:
    cause, remedy = "", "Add data, lower data.tile_px"
    for group in labelled:
        if sizes[group] > 1:
            cause = f" The {sizes[group]} items grouped with {group} overlap or are copies of each other."
            remedy = "Add other data, give the original image uncut"
    return (
        "The data has only one separate image or area with labels: too few to keep some for validation."
        f"{cause} {remedy}, or set augment.folds=1 and augment.validation_share=0."
    )


def _shuffled(seed: int, name: str) -> bytes:
    return hashlib.sha256(f"{seed} {name}".encode()).digest()
