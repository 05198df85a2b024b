"""All the settings of a run."""

from typing import Self

from pydantic import Field, model_validator

from roadseg.settings.area import AreaSettings
from roadseg.settings.data import DataSettings
from roadseg.settings.diff import DiffSettings
from roadseg.settings.graph import GraphSettings
from roadseg.settings.networks import NETWORKS
from roadseg.settings.prediction import EnsembleSettings, ExportSettings, PredictSettings
from roadseg.settings.section import Section
from roadseg.settings.tasks import LABELS_OF, TaskName
from roadseg.settings.training import AugmentSettings, Device, Member

MAX_MEMBERS = 64


class Settings(Section):
    task: TaskName = "roads"
    """What is learnt. The commands take it from the labels, and each preset has a recipe for each task."""
    start_from: str | None = None
    """An earlier RUN or model [to fine-tune](training.md#fine-tuning). The same as `--from`."""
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

    @model_validator(mode="after")
    def _check_task(self) -> Self:
        if self.data.classes and self.task in ("overlapping", "boxes"):
            raise ValueError(
                f"A CSV of {LABELS_OF[self.task]} needs no table of classes. Leave --classes out"
            )
        for member in self.members if self.task != "roads" and not self.start_from else ():
            if NETWORKS[member.net].kind != "encoder":
                raise ValueError(f"{member.net} is a baseline for roads. Choose a network, such as resnet18")
            if self.task == "boxes" and member.decoder == "paper":
                raise ValueError("The 2020 decoders are not for boxes. Set train.decoder=lean")
        return self
