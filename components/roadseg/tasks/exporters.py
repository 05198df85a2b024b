"""Each task's exporter."""

from roadseg.artifacts.schema import LabelSchema
from roadseg.tasks.box_exporter import BoxExporter
from roadseg.tasks.boxes import BoxTask
from roadseg.tasks.class_exporter import ClassExporter
from roadseg.tasks.classes import ClassTask
from roadseg.tasks.exporter import Exporter
from roadseg.tasks.overlap_exporter import OverlapExporter
from roadseg.tasks.overlapping import OverlapTask
from roadseg.tasks.road_exporter import RoadExporter
from roadseg.tasks.roads import RoadTask
from roadseg.tasks.table import task_for

EXPORTERS: dict[type, Exporter] = {
    RoadTask: RoadExporter(),
    ClassTask: ClassExporter(),
    OverlapTask: OverlapExporter(),
    BoxTask: BoxExporter(),
}


def exporter_for(labels: LabelSchema) -> Exporter:
    return EXPORTERS[type(task_for(labels))]
