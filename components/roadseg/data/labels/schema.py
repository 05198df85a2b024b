"""The label schema as far as the settings give it, before any file is read."""

from roadseg.artifacts.schema import ROADS, LabelClass, LabelSchema
from roadseg.settings.data import DataSettings


def declared_schema(settings: DataSettings) -> LabelSchema:
    return LabelSchema(
        kind=ROADS.kind,
        classes=(LabelClass(name=ROADS.classes[0].name, values=settings.road_values or ()),),
        ignored_values=() if settings.ignore_value is None else (settings.ignore_value,),
    )
