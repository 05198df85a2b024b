"""Set several runs' scores side by side, and tell which differences are more than the luck of the images."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel

from roadseg import storage
from roadseg.artifacts.run import CONFIG
from roadseg.artifacts.trained import is_run
from roadseg.errors import InputError
from roadseg.messages import require_same
from roadseg.ratios import Ratios, pooled
from roadseg.report.bootstrap import MIN_IMAGES, interval, resampled_scores
from roadseg.settings.loading import load_settings
from roadseg.settings.run import Settings
from roadseg.stages.evaluate import evaluation_of

Interval = tuple[float, float] | None


class Standing(BaseModel):
    """One run on one score. Intervals are None with too few images."""

    score: float
    interval: Interval
    difference: float
    """From the first run."""
    difference_interval: Interval
    is_real: bool | None
    """Whether that interval leaves 0 out."""
    by_image: dict[str, float]


class Comparison(BaseModel):
    runs: list[str]
    images: int
    settings: dict[str, list[Any]]
    """Those that differ, with each run's value. Predictions that are no RUN have None."""
    scores: dict[str, list[Standing]]


def compare(
    runs: Sequence[tuple[storage.Uri, Settings]], labels: storage.Uri, *, subset: bool = False
) -> Comparison:
    """Each run comes with the settings by which it is to be scored."""
    if len(runs) < 2:
        raise InputError("There is nothing to compare. Name two or more runs.")
    names = [str(uri) for uri, _ in runs]
    found = [evaluation_of(uri, labels, own.export, own.data, None, subset).by_image for uri, own in runs]
    if other := next(
        (name for name, own in zip(names, found, strict=True) if own.keys() != found[0].keys()), None
    ):
        raise InputError(f"{names[0]} and {other} are of different tasks. Compare runs of the same labels.")
    scores = {measure: _standings(names, [own[measure] for own in found]) for measure in found[0]}
    images = len(next(iter(found[0].values())))
    return Comparison(runs=names, images=images, settings=_differing(names), scores=scores)


def _standings(names: Sequence[str], ratios: Sequence[Ratios]) -> list[Standing]:
    images = list(ratios[0])
    for name, by_image in zip(names, ratios, strict=True):
        require_same("images", (names[0], images), (name, list(by_image)))
    stacked = [np.array([own[image] for image in images]) for own in ratios]
    scores, draws = [float(pooled(own.sum(axis=0))) for own in stacked], resampled_scores(stacked)
    standings = []
    for own, score, own_draws in zip(stacked, scores, draws, strict=True):
        gap = interval(own_draws - draws[0]) if len(images) >= MIN_IMAGES else None
        standings.append(
            Standing(
                score=score,
                interval=gap and interval(own_draws),
                difference=score - scores[0],
                difference_interval=gap,
                is_real=gap and not gap[0] <= 0 <= gap[1],
                by_image=dict(zip(images, pooled(own).tolist(), strict=True)),
            )
        )
    return standings


def _differing(runs: Sequence[str]) -> dict[str, list[Any]]:
    own = [dict(_flat(_saved_settings(run))) for run in runs]
    keys = dict.fromkeys(key for settings in own for key in settings)
    return {
        key: [one.get(key) for one in own]
        for key in keys
        if len({json.dumps(one.get(key)) for one in own if one}) > 1
    }


def _saved_settings(run: str) -> dict[str, Any]:
    """With the members' keys under `train`: one value if all share it, and else a list."""
    if (
        storage.file_size(run) is not None
        or not is_run(run)
        or not storage.exists(uri := storage.join(run, CONFIG))
    ):
        return {}
    settings = load_settings(config=uri).model_dump(mode="json")
    members = settings.pop("members")
    values = {key: [member[key] for member in members] for key in members[0]}
    shared = {key: own[0] if own.count(own[0]) == len(own) else own for key, own in values.items()}
    return settings | {"members": len(members), "train": shared}


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from _flat(value, f"{key}.") if isinstance(value, dict) else [(prefix + key, value)]
