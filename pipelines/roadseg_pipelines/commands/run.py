"""Commands that run a whole pipeline on this machine."""

import logging
from typing import Annotated

import typer

from roadseg_pipelines.commands.options import (
    Assignments,
    Classes,
    Config,
    ImageResolution,
    ModelResolution,
    Out,
    Preset,
    StartFrom,
    settings_from,
    with_inputs,
    with_resolutions,
)

app = typer.Typer()
log = logging.getLogger(__name__)

Data = Annotated[str | None, typer.Option(metavar="PATH", help="Folder or zip of images beside their masks.")]
Labels = Annotated[
    str | None,
    typer.Option(
        metavar="FILE", help="Labels for --data: vectors, a raster, or a CSV of run lengths or boxes."
    ),
]
Additional = Annotated[str | None, typer.Option(metavar="PATH", help="More pairs, trained on before --data.")]
Test = Annotated[str | None, typer.Option(metavar="PATH", help="Images to predict: a file, zip or folder.")]


@app.command()
def demo(out: Out = "runs/demo", assignments: Assignments = None) -> None:
    """Run the pipeline on generated scenes, with no network."""
    from roadseg.settings.scopes import RUN
    from roadseg_pipelines.local.demo import run_demo

    scores = run_demo(settings_from(RUN, "demo", None, assignments), out)
    typer.echo(f"Patch F1 on the generated test scenes: {scores['patch_f1']:.3f}")
    _print_run(out)


@app.command()
def run(
    out: Out,
    data: Data = None,
    labels: Labels = None,
    classes: Classes = None,
    start_from: StartFrom = None,
    additional: Additional = None,
    test: Test = None,
    model_resolution: ModelResolution = None,
    image_resolution: ImageResolution = None,
    preset: Preset = "default",
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Train an ensemble and predict the test images. A repeat redoes only what failed or changed."""
    from roadseg.data.labels.schema import task_of
    from roadseg.settings.scopes import RUN
    from roadseg_pipelines.local import runs

    assignments = with_resolutions(assignments, model_resolution, image_resolution)
    settings = settings_from(
        RUN, preset, config, with_inputs(assignments, classes, start_from), task_of(data, labels)
    )
    runs.run(settings, out=out, data=data, labels=labels, additional=additional, test=test)
    _print_run(out)


@app.command()
def region(
    model: Annotated[str, typer.Option(metavar="PATH", help="A finished run, or one model.")],
    out: Out,
    images: Annotated[
        str | None, typer.Option(metavar="PATH", help="Imagery. Without it, area.* must name a place.")
    ] = None,
    shards: Annotated[
        int, typer.Option(min=1, help="Parts to predict. A repeat keeps the finished ones.")
    ] = 4,
    model_resolution: ModelResolution = None,
    image_resolution: ImageResolution = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Map a whole region with a trained run: GeoTIFFs and a road graph."""
    from roadseg import storage
    from roadseg.artifacts.region import GEOJSON, GEOPACKAGE, POLYGONS, PREDICTIONS
    from roadseg.artifacts.run import MASKS
    from roadseg_pipelines.form import settings_for
    from roadseg_pipelines.local.runs import map_region

    assignments = with_resolutions(assignments, model_resolution, image_resolution)
    settings = settings_for(model, config or "", assignments)
    map_region(settings, model=model, out=out, images=images, shards=shards)
    typer.echo(f"Maps:  {storage.join(out, PREDICTIONS)}")
    if storage.exists(roads := storage.join(out, GEOJSON)):
        typer.echo(f"Roads: {roads} and {GEOPACKAGE}")
    _print_existing(out, {"Masks": MASKS, "Shapes": POLYGONS})


@app.command()
def fingerprint(
    data: Data = None,
    labels: Labels = None,
    classes: Classes = None,
    start_from: StartFrom = None,
    additional: Additional = None,
    test: Test = None,
    model_resolution: ModelResolution = None,
    image_resolution: ImageResolution = None,
    preset: Preset = "default",
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Check a request, and print the settings and digests that key each step."""
    from roadseg.data.labels.schema import task_of
    from roadseg.settings.scopes import RUN
    from roadseg.stages.fingerprint import fingerprint

    assignments = with_resolutions(assignments, model_resolution, image_resolution)
    settings = settings_from(
        RUN, preset, config, with_inputs(assignments, classes, start_from), task_of(data, labels)
    )
    jobs = fingerprint(
        settings, data=data or "", labels=labels or "", additional=additional or "", test=test or ""
    )
    typer.echo(jobs.model_dump_json(indent=1, exclude_defaults=True))


def _print_run(out: str) -> None:
    from roadseg import storage
    from roadseg.artifacts.report import METRICS, PAGE, read_metrics
    from roadseg.artifacts.run import MASKS, SUBMISSION

    metrics = read_metrics(storage.read_bytes(storage.join(out, METRICS)))
    for warning in metrics.warnings:
        log.warning("Warning: %s", warning)
    title, score = metrics.headline
    if score is not None:
        typer.echo(f"{title} on {metrics.validation_images} validation images: {score:.3f}")
    _print_existing(out, {"CSV": SUBMISSION, "Masks": MASKS})
    typer.echo(f"Report: {storage.join(out, PAGE)}")


def _print_existing(out: str, names: dict[str, str]) -> None:
    from roadseg import storage

    for title, name in names.items():
        if storage.exists(uri := storage.join(out, name)):
            typer.echo(f"{title + ':':<7} {uri}")
