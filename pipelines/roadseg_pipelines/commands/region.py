"""The steps that only the prediction pipeline has."""

from typing import Annotated

import typer

from roadseg_pipelines.commands.options import Assignments, Config, Out, Preset, settings_from

app = typer.Typer()


@app.command()
def gather(
    model: Annotated[str, typer.Option(metavar="PATH", help="The run or model that will map the imagery.")],
    out: Out,
    images: Annotated[str | None, typer.Option(metavar="PATH", help="A file, zip or folder.")] = None,
    cache: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Where an area's downloads are kept. Default: OUT.cache"),
    ] = None,
    preset: Preset = "default",
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Check a region's images against a model, or fetch the area that the settings name."""
    from roadseg.stages import region

    settings = settings_from(preset, config, assignments)
    region.gather(model, images, out, settings, cache or f"{out.rstrip('/')}.cache")


@app.command()
def join(
    shards: Annotated[list[str], typer.Argument(metavar="SHARD...", help="Outputs of `predict --part I/N`.")],
    out: Out,
    preset: Preset = "default",
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Join the shards of a prediction into whole, seamless maps."""
    from roadseg.stages import region

    region.join(shards, out, settings_from(preset, config, assignments).ensemble)
