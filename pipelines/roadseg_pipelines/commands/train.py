"""The augment and train commands."""

from typing import Annotated

import typer

from roadseg.errors import InputError
from roadseg_pipelines.commands.options import (
    Assignments,
    Config,
    Out,
    Preset,
    StartFrom,
    settings_from,
    with_inputs,
)

app = typer.Typer()


@app.command()
def augment(
    dataset: Annotated[str, typer.Option(metavar="PATH", help="A dataset that `roadseg fetch` wrote.")],
    out: Out,
    start_from: StartFrom = None,
    preset: Preset = "default",
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Split a dataset and warp its training images."""
    from roadseg.artifacts.manifest import task_in
    from roadseg.settings.scopes import AUGMENT
    from roadseg.stages.augment import augment

    task = task_in(dataset)
    settings = settings_from(AUGMENT, preset, config, with_inputs(assignments, None, start_from), task)
    augment(dataset, out, settings.augment, settings.start_from)


@app.command()
def train(
    shards: Annotated[str, typer.Option(metavar="PATH", help="Shards that `roadseg augment` wrote.")],
    out: Out,
    member: Annotated[int, typer.Option(metavar="N", min=0, help="Which member, counted from 0.")] = 0,
    checkpoints: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help="Where to keep checkpoints, to resume from. Default: inside --out."
        ),
    ] = None,
    start_from: StartFrom = None,
    preset: Preset = "default",
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Train one member of the ensemble."""
    from roadseg import storage
    from roadseg.artifacts.manifest import task_in
    from roadseg.artifacts.publishing import WORK
    from roadseg.settings.scopes import TRAIN
    from roadseg.stages.train import train

    settings = settings_from(
        TRAIN, preset, config, with_inputs(assignments, None, start_from), task_in(shards)
    )
    if member >= len(settings.members):
        raise InputError(
            f"--member is {member}, but the members are numbered 0 to {len(settings.members) - 1}."
        )
    checkpoints = checkpoints or storage.join(out, WORK)
    train(
        shards,
        out,
        settings.members[member],
        device=settings.device,
        checkpoints=checkpoints,
        start_from=settings.start_from,
        index=member,
    )
