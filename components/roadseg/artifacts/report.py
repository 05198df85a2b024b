"""The report artifact: a run's scores and pictures.

manifest.json       ReportManifest
metrics.json        Metrics for roads, and TaskMetrics for the other tasks
report.html         one page that needs no other file
predictions.pdf     a row of pictures for each image
"""

import json
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer

from roadseg.artifacts.manifest import Manifest
from roadseg.artifacts.schema import Thresholds

METRICS = "metrics.json"
PAGE = "report.html"
PDF = "predictions.pdf"

Source = Literal["tuned", "given", "default"]


class Scores(BaseModel):
    """Pooled over validation images. None where there are none."""

    patch_f1: float | None = None
    patch_accuracy: float | None = None
    pixel_iou: float | None = None


class Result(Scores):
    """How one member, or the ensemble, did."""

    validation_images: int
    all_background: Scores
    """What predicting no road scores on the same images."""
    patch_threshold: float
    patch_threshold_source: Source
    pixel_threshold: float
    pixel_threshold_source: Source
    predicts_no_road: bool
    """No patch is road in all of the validation images, or in all of the test images."""


class MemberResult(Result):
    net: str
    weight: float
    ensemble_on_same_images: Scores
    """The ensemble's scores on this member's validation images. With folds, only these are comparable."""
    steps: int | None = None
    """Training steps that ran. None for a baseline, or a model from 0.2.0."""
    planned_steps: int | None = None
    """More than `steps` if the time limit cut the training."""

    @model_serializer(mode="wrap")
    def _without_unknown_steps(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unknown = ("steps", "planned_steps") if self.steps is None else ()
        return {key: value for key, value in dump(self).items() if key not in unknown}


class Metrics(Result):
    """The ensemble's result, then the members'."""

    note: str
    """What the scores were measured on, or why there are none."""
    warnings: tuple[str, ...]
    members: tuple[MemberResult, ...]

    @property
    def thresholds(self) -> Thresholds:
        return {"patch": self.patch_threshold, "pixel": self.pixel_threshold}

    @property
    def headline(self) -> tuple[str, float | None]:
        return "Patch F1", self.patch_f1


class TaskResult(BaseModel):
    """Its further fields are the task's scores, as `roadseg evaluate` names them, if there are any."""

    model_config = ConfigDict(extra="allow")

    validation_images: int
    baseline: float | None
    """What the task's trivial answer scores on the same images."""
    thresholds: Thresholds


class TaskMemberResult(TaskResult):
    net: str
    weight: float
    ensemble_on_same_images: float | None
    steps: int | None
    planned_steps: int | None


class TaskMetrics(TaskResult):
    """The ensemble's result, then the members'."""

    task: str
    score: str
    """The name of the main score."""
    score_title: str
    note: str
    warnings: tuple[str, ...]
    members: tuple[TaskMemberResult, ...]

    @property
    def headline(self) -> tuple[str, float | None]:
        return self.score_title, getattr(self, self.score, None)


def read_metrics(content: bytes) -> Metrics | TaskMetrics:
    return (TaskMetrics if "task" in json.loads(content) else Metrics).model_validate_json(content)


class ReportManifest(Manifest):
    KIND = "report"
    VERSION = 1
