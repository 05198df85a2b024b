"""The steps that only the prediction pipeline has."""

from typing import Annotated

import typer

from roadseg_pipelines.commands.options import (
    Assignments,
    Config,
    ImageResolution,
    ModelResolution,
    Out,
    Preset,
    RunPreset,
    settings_from,
    with_resolutions,
)

app = typer.Typer()


Model = Annotated[str, typer.Option(metavar="PATH", help="The run or model that will map the imagery.")]
Images = Annotated[str | None, typer.Option(metavar="PATH", help="A file, zip or folder.")]


@app.command("fingerprint-region")
def fingerprint_region(
    model: Model,
    images: Images = None,
    model_resolution: ModelResolution = None,
    image_resolution: ImageResolution = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Check a request for a region, and print the settings and digests that key each step."""
    from roadseg.stages.fingerprint_region import fingerprint_region
    from roadseg_pipelines.form import settings_for

    assignments = with_resolutions(assignments, model_resolution, image_resolution)
    settings = settings_for(model, config or "", assignments)
    jobs = fingerprint_region(settings, model=model, images=images or "")
    typer.echo(jobs.model_dump_json(indent=1, exclude_defaults=True))


@app.command()
def gather(
    model: Model,
    out: Out,
    images: Images = None,
    cache: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Where an area's downloads are kept. Default: OUT.cache"),
    ] = None,
    model_resolution: ModelResolution = None,
    image_resolution: ImageResolution = None,
    preset: RunPreset = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Check a region's images against a model, or fetch the area that the settings name."""
    from roadseg.settings.scopes import GATHER
    from roadseg.stages.gather import gather
    from roadseg_pipelines.form import settings_for

    assignments = with_resolutions(assignments, model_resolution, image_resolution)
    settings = settings_for(model, config or "", assignments, scope=GATHER, preset=preset)
    gather(model, images, out, settings, cache or f"{out.rstrip('/')}.cache")


@app.command()
def split(
    images: Annotated[str, typer.Option(metavar="PATH", help="What `roadseg gather` wrote, or any imagery.")],
    shards: Annotated[int, typer.Option(metavar="N", help="The most shards to cut it into.")] = 4,
) -> None:
    """Print how many shards the imagery allows, for `predict --part`."""
    from roadseg.stages.split import split

    typer.echo(split(images, shards))


@app.command()
def join(
    shards: Annotated[list[str], typer.Argument(metavar="SHARD...", help="Outputs of `predict --part I/N`.")],
    out: Out,
    preset: Preset = "default",
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Join the shards of a prediction into whole, seamless maps."""
    from roadseg.settings.scopes import JOIN
    from roadseg.stages.join import join

    join(shards, out, settings_from(JOIN, preset, config, assignments).ensemble)


@app.command()
def deliver(
    predictions: Annotated[str, typer.Option(metavar="PATH", help="What `roadseg join` or `predict` wrote.")],
    out: Out,
    preset: Preset = "default",
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Trace the roads of a region's maps, and write both into one folder."""
    from roadseg.prediction.sources import kind_of_predictions
    from roadseg.settings.scopes import DELIVER
    from roadseg.stages.deliver import deliver

    settings = settings_from(DELIVER, preset, config, assignments, kind_of_predictions(predictions))
    deliver(predictions, out, settings.export, settings.graph)
