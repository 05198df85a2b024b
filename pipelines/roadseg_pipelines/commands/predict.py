"""The commands predict, ensemble, evaluate and export."""

import json
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, Any

import typer

from roadseg.errors import InputError
from roadseg_pipelines.commands.options import (
    Assignments,
    Classes,
    Config,
    ImageResolution,
    ModelResolution,
    Out,
    Preset,
    RunPreset,
    settings_from,
    with_flags,
    with_resolutions,
)

app = typer.Typer()

MAX_CSV_SIDE_PX = 100_000

Predictions = Annotated[
    str, typer.Option(metavar="PATH", help="A RUN, a stage's predictions, any tool's grey images, or a CSV.")
]
Dataset = Annotated[
    str | None, typer.Option(metavar="PATH", help="The fetched dataset, for out-of-fold validation.")
]
Sample = Annotated[
    str | None,
    typer.Option(
        "--sample-submission", "--sample", metavar="FILE", help="Take this CSV's header and row order."
    ),
]


class Format(StrEnum):
    csv = "csv"
    rle = "rle"
    masks = "masks"
    geotiff = "geotiff"
    geojson = "geojson"
    gpkg = "gpkg"
    onnx = "onnx"
    graphml = "graphml"


@app.command()
def predict(
    model: Annotated[str, typer.Option(metavar="PATH", help="A RUN (its whole ensemble) or one model.")],
    images: Annotated[str, typer.Option(metavar="PATH", help="An image, a mosaic, a zip or a folder.")],
    out: Out,
    dataset: Dataset = None,
    part: Annotated[
        str | None, typer.Option(metavar="I/N", help="Only shard I of N, counted from 0.")
    ] = None,
    model_resolution: ModelResolution = None,
    image_resolution: ImageResolution = None,
    preset: RunPreset = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Map each class's probability at every pixel, or find each image's box."""
    from roadseg.artifacts.trained import open_trained
    from roadseg.prediction.bands import check_bands
    from roadseg.prediction.resolution import resolutions_of
    from roadseg.settings.scopes import PREDICT
    from roadseg.stages.predict import predict
    from roadseg_pipelines.form import settings_for

    assignments = with_resolutions(assignments, model_resolution, image_resolution)
    settings = settings_for(model, config or "", assignments, scope=PREDICT, preset=preset)
    # In Argo, each member gets `--dataset` and the whole run's file, which may be about other members.
    if assignments or not dataset:
        trained = open_trained(model)
        check_bands(trained, settings.data)
        resolutions_of(trained, settings.predict)  # Refuses a given resolution that the model contradicts.
    shard = _two_numbers("--part", part, "/", "0/4")
    predict(model, images, out, settings.predict, dataset=dataset, device=settings.device, part=shard)
    typer.echo(out)


@app.command()
def ensemble(
    out: Out,
    members: Annotated[
        list[str] | None, typer.Argument(metavar="PREDICTIONS...", help="Predictions, or submission CSVs.")
    ] = None,
    predictions: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="The same, as an option that may be repeated.")
    ] = None,
    weights: Annotated[str | None, typer.Option(metavar="W,W,...", help="One for each member.")] = None,
    dataset: Dataset = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="T", help="For CSVs: the share of votes to exceed. Default: 0.5.")
    ] = None,
    sample_submission: Sample = None,
    preset: Preset = "default",
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Average several predictions, or let submission CSVs vote."""
    from roadseg.data.tables import boxes
    from roadseg.data.tables.sheet import has_columns, is_csv
    from roadseg.prediction.sources import kind_of_predictions
    from roadseg.settings.layers import assigned_keys
    from roadseg.settings.scopes import ENSEMBLE, VOTE
    from roadseg.stages.ensemble import ensemble
    from roadseg.stages.vote import MAJORITY, vote

    sources = [*(predictions or []), *(members or [])]
    if not sources:
        raise InputError("There is nothing to combine. Name the predictions or the CSVs.")
    flags = {
        "ensemble.weights": weights,
        "export.threshold": threshold,
        "export.sample_submission": sample_submission,
    }
    votes, assignments = any(map(is_csv, sources)), with_flags(assignments, flags)
    if not votes and (threshold is not None or sample_submission):
        raise InputError("--threshold and --sample-submission are for CSVs. For maps, give them to export.")
    if votes and dataset:
        raise InputError("--dataset is for maps, as a CSV has no validation maps. Leave it out.")
    settings = settings_from(
        VOTE if votes else ENSEMBLE,
        preset,
        config,
        assignments,
        "boxes"
        if votes and has_columns(sources[0], boxes.COLUMNS)
        else None
        if votes
        else kind_of_predictions(sources[0]),
    )
    if votes:
        # The threshold of a preset or file is for probabilities, and not a share of votes.
        given = settings.export.threshold if "export.threshold" in assigned_keys(assignments) else None
        share = MAJORITY if given is None else given
        vote(
            sources,
            out,
            settings.ensemble,
            threshold=share,
            sample_submission=settings.export.sample_submission,
        )
    else:
        ensemble(sources, out, settings.ensemble, dataset=dataset)
    typer.echo(out)


@app.command()
def evaluate(
    predictions: Predictions,
    labels: Annotated[
        str, typer.Option(metavar="PATH", help="Masks, vectors, or a CSV of run lengths or boxes.")
    ],
    classes: Classes = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="T", help="For patch means and pixels. Default: the tuned ones.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    graph: Annotated[bool, typer.Option(help="Also trace the roads and score them as a graph.")] = True,
    subset: Annotated[bool, typer.Option("--subset", help="Allow labels that have no prediction.")] = False,
    preset: RunPreset = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Score predictions, or a road file, against labels."""
    from roadseg.data.files.naming import is_road_file
    from roadseg.data.labels.schema import task_of
    from roadseg.data.tables.sheet import is_csv
    from roadseg.settings.scopes import EVALUATE, EVALUATE_FILE
    from roadseg.stages.evaluate import evaluate
    from roadseg_pipelines.form import settings_for

    flags = {"export.threshold": threshold, "export.pixel_threshold": threshold, "data.classes": classes}
    scope = EVALUATE if graph else EVALUATE.without("graph", command="evaluate --no-graph")
    if is_csv(predictions) and is_csv(labels):
        scope = scope.without("export", command="evaluate --predictions A.csv --labels B.csv")
    scope = EVALUATE_FILE if is_road_file(predictions) else scope
    settings = settings_for(
        predictions,
        config or "",
        with_flags(assignments, flags),
        scope=scope,
        preset=preset,
        task=task_of(None, labels),
    )
    scores = evaluate(
        predictions, labels, settings.export, settings.data, settings.graph if graph else None, subset=subset
    )
    typer.echo(json.dumps(scores) if as_json else "\n".join(_score_lines(scores)))


@app.command()
def export(
    out: Out,
    predictions: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="A RUN, a stage's predictions, any tool's grey images, or a CSV."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="PATH", help="For --format onnx: a RUN or one model.")
    ] = None,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="What to write.")] = Format.csv,
    threshold: Annotated[
        float | None,
        typer.Option(
            metavar="T", help="For a patch's mean in csv, else for each pixel. Default: the tuned one."
        ),
    ] = None,
    sample_submission: Sample = None,
    images: Annotated[
        str | None, typer.Option(metavar="PATH", help="For a CSV: its images, for names, sizes and places.")
    ] = None,
    size: Annotated[
        str | None,
        typer.Option(
            metavar="WxH", help="For a CSV: every image's size. For overlapping labels: the submission's."
        ),
    ] = None,
    road_class: Annotated[
        str | None, typer.Option(metavar="NAME", help="Export this one of the exclusive classes as roads.")
    ] = None,
    classes: Classes = None,
    preset: RunPreset = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Write predictions as a submission CSV, masks, polygons or a road graph, or a model as ONNX."""
    from roadseg.data.labels.schema import mask_schema
    from roadseg.settings.scopes import EXPORT, EXPORT_MODEL, export_scope
    from roadseg.stages.export import export
    from roadseg_pipelines.form import settings_for

    if model or format == Format.onnx:
        if (
            not model
            or format != Format.onnx
            or any((predictions, threshold is not None, sample_submission, images, size, road_class, classes))
        ):
            raise InputError(
                "A model is exported with --model RUN --format onnx, and no option for predictions."
            )
        from roadseg.stages.export_model import export_model

        export_model(
            model,
            out,
            settings_for(model, config or "", assignments or [], scope=EXPORT_MODEL, preset=preset).predict,
        )
        typer.echo(out)
        return
    if not predictions:
        raise InputError("There is nothing to export. Give --predictions, or --model with --format onnx.")
    key = "export.threshold" if format == Format.csv else "export.pixel_threshold"
    flags = {
        key: threshold,
        "export.sample_submission": sample_submission,
        "export.road_class": road_class,
        "data.classes": classes,
    }
    assignments = with_flags(assignments, flags)
    settings = settings_for(predictions, config or "", assignments, scope=EXPORT, preset=preset)
    export_scope(format.value, settings).check(settings, assignments)
    sides = _two_numbers("--size", size, "x", "608x608")
    if sides and not 1 <= min(sides) <= max(sides) <= MAX_CSV_SIDE_PX:
        raise InputError(f"--size cannot be {size}: each side must be from 1 to {MAX_CSV_SIDE_PX:,} pixels.")
    shape = (sides[1], sides[0]) if sides else None
    export(
        predictions,
        out,
        format.value,
        settings.export,
        settings.graph,
        images=images,
        size=shape,
        known=mask_schema(settings.data),
    )
    typer.echo(out)


def _score_lines(scores: dict[str, Any], indent: str = "") -> Iterator[str]:
    """A confusion matrix is left to --json."""
    for name, value in scores.items():
        if isinstance(value, dict):
            yield name
            yield from _score_lines(value, "  ")
        elif not isinstance(value, list):
            yield f"{indent + name:<16} {'none' if value is None else round(value, 4)}"


def _two_numbers(flag: str, text: str | None, separator: str, example: str) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(rf"\s*([0-9]{{1,9}})\s*{separator}\s*([0-9]{{1,9}})\s*", text.lower())):
        raise InputError(f"{flag} cannot be '{text}'. Write two whole numbers, as in {flag} {example}.")
    return int(match[1]), int(match[2])
