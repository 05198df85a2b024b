"""Pair predictions with the labels that score them."""

import logging
from collections import Counter

from roadseg.artifacts.predictions import Predictions
from roadseg.data.labels.reading import Labels
from roadseg.data.labels.tables import TableLabels
from roadseg.data.tables.ids import pair_by_id
from roadseg.errors import InputError
from roadseg.messages import some_of

log = logging.getLogger(__name__)


def pair_with_labels(predictions: Predictions, labels: Labels, source: str, subset: bool) -> dict[str, str]:
    """For each prediction, the name to ask the labels for."""
    if not predictions.names:
        raise InputError(f"{predictions.source} holds no maps. Predict some images first.")
    if isinstance(labels, TableLabels):
        return _pair_with_rows(predictions, labels, subset)
    if labels.names is None or len(labels.names) == len(predictions.names) == 1:
        return {name: name for name in predictions.names}
    pairs = {name: found for name in predictions.names if (found := labels.name_for(name))}
    others, taken = [name for name in predictions.names if name not in pairs], set(pairs.values())
    # A CSV gives a number to each image whose name ends in one, and its name to any other.
    if others and not (pairs and predictions.sized):
        numbered = pair_by_id(others, [name for name in labels.names if name not in taken])
        if numbered and predictions.sized:
            log.info(
                "Pairing files by their final numbers, such as %s with %s", *next(iter(numbered.items()))
            )
        pairs |= numbered
    if lacking := [name for name in predictions.names if name not in pairs]:
        raise InputError(f"{source} has no labels for {some_of(lacking, 50)}. Name each mask as its image.")
    uses = Counter(pairs.values())
    for name in (name for name, label in pairs.items() if uses[label] > 1):
        with predictions.open(name) as reader:
            if reader.grid.crs is None:  # Only a georeference can say which part of a mask is meant.
                raise InputError(
                    f"{name} is not the only prediction for {pairs[name]}. Keep one for each mask."
                )
    _check_all_used(predictions, labels, pairs, subset)
    return pairs


def _pair_with_rows(predictions: Predictions, labels: TableLabels, subset: bool) -> dict[str, str]:
    found = {name: labels.name_for(name) for name in predictions.names}
    lacking = [name for name, key in found.items() if key is None]
    if lacking and (labels.lists_every_image or len(lacking) == len(found)):
        raise InputError(f"{labels.source} has no row for {some_of(lacking, 50)}. Give these images' labels.")
    pairs = {name: key or name for name, key in found.items()}
    if shared := [key for key, count in Counter(pairs.values()).items() if count > 1]:
        raise InputError(f"{predictions.source} has several predictions for {shared[0]}. Keep one.")
    _check_all_used(predictions, labels, pairs, subset)
    return pairs


def _check_all_used(predictions: Predictions, labels: Labels, pairs: dict[str, str], subset: bool) -> None:
    used = set(pairs.values())
    if not subset and (unused := [name for name in labels.names or () if name not in used]):
        raise InputError(
            f"{predictions.source} has no prediction for {some_of(unused, 50)}. Predict those images too, "
            "or add --subset to score the others alone."
        )


def image_keys(pairs: dict[str, str]) -> list[str]:
    """Names by which the images of several predictions match: their labels', unless some share one."""
    return list(pairs.values() if len(set(pairs.values())) == len(pairs) else pairs)
