"""Each task's exporter."""

from roadseg.artifacts.schema import LabelSchema
from roadseg.tasks.exporter import Exporter
from roadseg.tasks.road_exporter import RoadExporter
from roadseg.tasks.roads import RoadTask
from roadseg.tasks.table import task_for

EXPORTERS: dict[type, Exporter] = {RoadTask: RoadExporter()}


def exporter_for(labels: LabelSchema) -> Exporter:
    return EXPORTERS[type(task_for(labels))]
