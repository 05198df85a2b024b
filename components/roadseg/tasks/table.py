"""The tasks, by the kind of label schema that chooses each."""

from roadseg.artifacts.schema import LabelSchema
from roadseg.errors import InputError
from roadseg.tasks.base import Task
from roadseg.tasks.boxes import BoxTask
from roadseg.tasks.classes import ClassTask
from roadseg.tasks.overlapping import OverlapTask
from roadseg.tasks.roads import RoadTask

TASKS: dict[str, type[Task]] = {
    "roads": RoadTask,
    "classes": ClassTask,
    "overlapping": OverlapTask,
    "boxes": BoxTask,
}


def task_for(labels: LabelSchema) -> Task:
    if labels.kind not in TASKS:
        raise InputError(f"This roadseg cannot work with labels of kind '{labels.kind}'. Upgrade it.")
    return TASKS[labels.kind](labels)
