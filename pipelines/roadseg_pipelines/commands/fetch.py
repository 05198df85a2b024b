"""The fetch stage's commands."""

from typing import Annotated, Any

import typer

from roadseg.errors import InputError
from roadseg_pipelines.commands.options import (
    Assignments,
    Classes,
    Config,
    Out,
    Preset,
    StartFrom,
    settings_from,
    with_flags,
    with_inputs,
)

app = typer.Typer()


def _files(help_text: str) -> Any:
    return typer.Option(metavar="PATH", help=help_text)


def _area(name: str, metavar: str, help_text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help_text, rich_help_panel="An area")


@app.command()
def fetch(
    out: Annotated[str | None, _files("Where to write: a local path, gs:// or s3://.")] = None,
    data: Annotated[str | None, _files("Folder or zip of images and labels, an image, or a dataset.")] = None,
    labels: Annotated[str | None, _files("Masks, vectors or a CSV, if they are not in --data.")] = None,
    classes: Classes = None,
    start_from: StartFrom = None,
    additional: Annotated[str | None, _files("More pairs, to train on before --data.")] = None,
    bbox: Annotated[str | None, _area("--bbox", "W,S,E,N", "A box, in degrees.")] = None,
    polygons: Annotated[str | None, _area("--area", "FILE", "Polygons to fetch from.")] = None,
    cities: Annotated[str | None, _area("--cities", "NAMES", "Such as boston,chicago.")] = None,
    exclude: Annotated[str | None, _area("--exclude", "FILE", "Ground that no sample may touch.")] = None,
    count: Annotated[str | None, _area("--count", "N", "Pairs to fetch.")] = None,
    resolution: Annotated[str | None, _area("--resolution", "METRES", "Ground size of a pixel.")] = None,
    seed: Annotated[str | None, _area("--seed", "N", "Decides where the samples fall.")] = None,
    source: Annotated[str | None, _area("--source", "KIND", "naip, xyz, wms, cog or google.")] = None,
    url: Annotated[str | None, _area("--url", "URL", "Address of the imagery.")] = None,
    osm_file: Annotated[str | None, _area("--osm-file", "FILE", "Roads from an .osm.pbf extract.")] = None,
    cache: Annotated[
        str | None, _area("--cache", "PATH", "Where replies are kept. Default: OUT.cache")
    ] = None,
    whole: Annotated[bool, _area("--whole", "", "Fetch all of it without labels, to predict.")] = False,
    dry_run: Annotated[bool, _area("--dry-run", "", "Print the request count and cost, and stop.")] = False,
    preset: Preset = "default",
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Check your images and labels, or fetch an area, and write a dataset."""
    from roadseg.data.labels.schema import task_of
    from roadseg.settings.scopes import FETCH, FETCH_WHOLE

    flags = {
        "bbox": bbox,
        "polygons": polygons,
        "cities": cities,
        "exclude": exclude,
        "count": count,
        "resolution_m": resolution,
        "seed": seed,
        "source": source,
        "url": url,
        "osm_file": osm_file,
    }
    assignments = with_flags(assignments, {f"area.{key}": value for key, value in flags.items()})
    settings = settings_from(
        FETCH_WHOLE if whole else FETCH,
        preset,
        config,
        with_inputs(assignments, classes, start_from),
        task_of(data, labels),
    )
    if (whole or dry_run) and not settings.area.requested:
        raise InputError("These options are for fetching an area. Name one with --bbox, --area or --cities.")
    if whole and (data or labels or additional):
        raise InputError("--whole fetches imagery to predict. Leave out --data, --labels and --additional.")
    if dry_run:
        from roadseg.data.area.fetching import plan

        typer.echo(plan(settings.area, whole))
        return
    if not out:
        raise InputError("--out is missing. Name a new or empty folder for the result.")

    from roadseg.stages import fetch as stage

    cache = cache or f"{out.rstrip('/')}.cache"
    if whole:
        stage.fetch_area_images(settings.area, out, cache)
    else:
        stage.fetch(
            out,
            data=data,
            labels=labels,
            additional=additional,
            settings=settings.data,
            area=settings.area,
            cache=cache,
            start_from=settings.start_from,
        )
    typer.echo(out)


@app.command("check-images")
def check_images(
    out: Out,
    images: Annotated[str | None, _files("The images to predict: a file, zip or folder.")] = None,
    preset: Preset = "default",
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Check the images to predict, and gather them in one artifact."""
    from roadseg.settings.scopes import CHECK_IMAGES
    from roadseg.stages.check_images import check_images

    settings = settings_from(CHECK_IMAGES, preset, config, assignments)
    check_images(images, out, settings.data, settings.start_from)
    typer.echo(out)
