"""Predict in a task's own form: maps or boxes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from roadseg.artifacts.predictions import MAPS
from roadseg.models.predictor import Predictor
from roadseg.prediction.boxes import find_boxes
from roadseg.prediction.mapping import write_maps
from roadseg.prediction.requests import MapRequest
from roadseg.settings.prediction import PredictSettings
from roadseg.tasks.base import Task


def write_predictions(
    task: Task,
    requests: Sequence[MapRequest],
    predictor: Predictor,
    folder: Path,
    settings: PredictSettings,
    credits: Sequence[str],
) -> dict[str, Any]:
    """Gives the fields of a `PredictionsManifest` that list what was made."""
    folder.mkdir(parents=True, exist_ok=True)
    if task.predicts == "boxes":
        return {"boxes": find_boxes(requests, predictor, settings.tta)}
    return {"maps": write_maps(requests, predictor, task.channels, folder / MAPS, settings, credits)}
