"""Each task's report, by the kind of its label schema."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from roadseg.artifacts.report import Metrics, TaskMetrics
from roadseg.report.inputs import Inputs
from roadseg.report.roads.writing import write_road_report
from roadseg.report.tasks.boxes import BoxTerms
from roadseg.report.tasks.classes import ClassTerms
from roadseg.report.tasks.overlapping import OverlapTerms
from roadseg.report.tasks.writing import write_task_report
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings

REPORTS: dict[str, Callable[[Inputs, Path, ExportSettings, GraphSettings], Metrics | TaskMetrics]] = {
    "roads": write_road_report,
    "classes": partial(write_task_report, ClassTerms),
    "overlapping": partial(write_task_report, OverlapTerms),
    "boxes": partial(write_task_report, BoxTerms),
}
