"""The command diff."""

from typing import Annotated

import typer

from roadseg.errors import InputError
from roadseg_pipelines.commands.options import Assignments, Config, Out, RunPreset, with_flags

app = typer.Typer()


@app.command()
def diff(
    predictions: Annotated[
        str, typer.Option(metavar="PATH", help="A RUN, a region, georeferenced maps, or a road file.")
    ],
    roads: Annotated[
        str,
        typer.Option(metavar="FILE", help="Your map: a vector file, .osm.pbf, .osm, or `osm` to fetch it."),
    ],
    out: Out,
    images: Annotated[
        str | None, typer.Option(metavar="PATH", help="The imagery, to show, and to bound a road file.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="T", help="For each pixel. Default: the tuned one.")
    ] = None,
    cache: Annotated[
        str | None, typer.Option(metavar="PATH", help="With `--roads osm`: keep the replies here for a week.")
    ] = None,
    preset: RunPreset = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Find the roads that a map lacks, and those of it that the imagery does not show."""
    from roadseg.data.files.naming import is_road_file
    from roadseg.messages import counted
    from roadseg.settings.diff import OSM
    from roadseg.settings.scopes import diff_scope
    from roadseg.stages.diff import diff
    from roadseg_pipelines.form import settings_for

    if cache and roads != OSM:
        raise InputError(f"--cache is for --roads {OSM}, as nothing else is fetched. Leave it out.")
    scope = diff_scope(of_file=is_road_file(predictions), overpass=roads == OSM)
    assignments = with_flags(assignments, {"export.pixel_threshold": threshold})
    settings = settings_for(predictions, config or "", assignments, scope=scope, preset=preset)
    # A RUN's `data` settings describe its labels, which need not be this map.
    of_map = settings_for("", config or "", assignments, scope=scope, preset=preset).data
    found = diff(
        predictions, roads, out, settings.model_copy(update={"data": of_map}), images=images, cache=cache
    )
    for name, total in (("Missing", found.missing), ("Unseen", found.unseen)):
        typer.echo(f"{name}: {total.length_m:,.0f} m in {counted(total.count, 'line')}", err=True)
    typer.echo(out)
