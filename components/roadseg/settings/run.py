"""All the settings of a run."""

from typing import Self

from pydantic import Field, model_validator

from roadseg.settings.area import AreaSettings
from roadseg.settings.data import DataSettings
from roadseg.settings.diff import DiffSettings
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import EnsembleSettings, ExportSettings, PredictSettings
from roadseg.settings.section import Section
from roadseg.settings.training import AugmentSettings, Device, Member

MAX_MEMBERS = 64


class Settings(Section):
    data: DataSettings = DataSettings()
    area: AreaSettings = AreaSettings()
    augment: AugmentSettings = AugmentSettings()
    members: tuple[Member, ...] = Field((Member(),), min_length=1, max_length=MAX_MEMBERS)
    predict: PredictSettings = PredictSettings()
    ensemble: EnsembleSettings = EnsembleSettings()
    export: ExportSettings = ExportSettings()
    graph: GraphSettings = GraphSettings()
    diff: DiffSettings = DiffSettings()
    device: Device = "auto"
    """Where networks run. `gpu` fails if there is none; `auto` takes one if the machine has one."""

    @model_validator(mode="after")
    def _check_folds(self) -> Self:
        for index, member in enumerate(self.members):
            if member.fold >= self.augment.folds:
                raise ValueError(
                    f"members.{index}.fold is {member.fold}, but folds count from 0 and augment.folds is "
                    f"{self.augment.folds}. Raise augment.folds or choose a lower fold"
                )
        return self
