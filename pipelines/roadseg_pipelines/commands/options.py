"""Options that several commands share. Paths are text, as any of them may name a bucket."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from roadseg.errors import InputError

if TYPE_CHECKING:
    from roadseg.settings.run import Settings
    from roadseg.settings.scopes import Scope

Out = Annotated[str, typer.Option(metavar="PATH", help="Where to write: a local path, gs:// or s3://.")]
Preset = Annotated[str, typer.Option(metavar="NAME", help="Recipe: default, cpu, paper or demo.")]
Config = Annotated[str | None, typer.Option(metavar="FILE", help="Settings file, JSON or YAML.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting. May be repeated.")
]
RunPreset = Annotated[
    str | None, typer.Option("--preset", metavar="NAME", help="Recipe. A RUN's own settings are the default.")
]
Classes = Annotated[
    str | None, typer.Option(metavar="FILE", help="A table of exclusive classes, with name and id or color.")
]
StartFrom = Annotated[str | None, typer.Option("--from", metavar="RUN", help="An earlier run to fine-tune.")]
ModelResolution = Annotated[
    str | None,
    typer.Option(metavar="METRES", help="Ground size of a training pixel, if the model does not know it."),
]
ImageResolution = Annotated[
    str | None,
    typer.Option(metavar="METRES", help="Ground size of a pixel in plain pictures to predict."),
]


def settings_from(
    scope: "Scope", preset: str, config: str | None, assignments: list[str] | None, task: str | None = None
) -> "Settings":
    """`task` is that of the command's inputs, if they show one."""
    # Commands import what they need when called, which keeps `roadseg --help` quick.
    from roadseg.settings.loading import load_settings

    settings = load_settings(preset, config, assignments or (), task=task)
    scope.check(settings, assignments or ())
    return settings


def with_flags(assignments: list[str] | None, flags: Mapping[str, object]) -> list[str]:
    """The assignments, and one for each flag that was given. `flags` holds their values by setting."""
    from roadseg.settings.layers import assigned_keys

    given = {key: value for key, value in flags.items() if value is not None}
    for assignment in assignments or ():
        for key in given.keys() & assigned_keys([assignment]):
            if assignment.partition("=")[2].strip() != str(given[key]):
                raise InputError(f"{key} is given twice: as --set {assignment}, and by its flag. Keep one.")
    return [*(assignments or ()), *(f"{key}={value}" for key, value in given.items())]


def with_resolutions(assignments: list[str] | None, model: str | None, image: str | None) -> list[str]:
    return with_flags(assignments, {"predict.model_resolution_m": model, "predict.image_resolution_m": image})


def with_inputs(
    assignments: list[str] | None, classes: str | None, start_from: str | None = None
) -> list[str]:
    return with_flags(assignments, {"data.classes": classes, "start_from": start_from})
