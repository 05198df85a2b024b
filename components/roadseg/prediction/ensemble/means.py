"""Average members in their task's own form: maps or boxes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from roadseg.artifacts.predictions import Box, Predictions
from roadseg.errors import InputError
from roadseg.prediction.ensemble.averaging import write_mean
from roadseg.prediction.ensemble.review import write_review
from roadseg.tasks.base import Task
from roadseg.threads import each

Voters = Mapping[str, Sequence[tuple[Predictions, float]]]
"""For each image, the members that predicted it and their weights."""


def write_means(
    task: Task, voters: Voters, folder: Path, credits: Sequence[str] = (), review_places: int = 0
) -> dict[str, Any]:
    """Gives the fields of a `PredictionsManifest` that list what was made.

    With `review_places`, maps also get their disagreement and a list of that many places to label.
    """
    folder.mkdir(parents=True, exist_ok=True)
    if task.predicts == "boxes":
        return {"boxes": {name: mean_box(name, members) for name, members in voters.items()}}
    files = tuple(
        each(lambda name: write_mean(name, voters[name], folder, credits, review_places > 0), list(voters))
    )
    if review_places:
        write_review(folder, files, review_places, len(task.labels.classes))
    return {"maps": files}


def mean_box(name: str, members: Sequence[tuple[Predictions, float]]) -> Box:
    """Members come with their weights."""
    boxes = [member.boxes[name] for member, _ in members]
    if len(sizes := {(box.width, box.height) for box in boxes if box.width}) > 1:
        raise InputError(
            f"{name} has several sizes among the predictions. All must come from the same image."
        )
    sides = np.average([box[:4] for box in boxes], axis=0, weights=[weight for _, weight in members])
    return Box._make([*sides.round(2).tolist(), *next(iter(sizes), (0, 0))])
