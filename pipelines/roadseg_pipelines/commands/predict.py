"""The commands predict, ensemble, evaluate and export."""

import json
import re
from collections.abc import Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from roadseg.errors import InputError
from roadseg_pipelines.commands.options import Assignments, Config, Out, Preset, settings_from

if TYPE_CHECKING:
    from roadseg.settings.run import Settings

app = typer.Typer()

MAX_CSV_SIDE_PX = 100_000

Predictions = Annotated[
    str, typer.Option(metavar="PATH", help="A RUN, a stage's predictions, any tool's grey images, or a CSV.")
]
Dataset = Annotated[
    str | None, typer.Option(metavar="PATH", help="The fetched dataset, for out-of-fold validation.")
]
RunPreset = Annotated[
    str | None, typer.Option("--preset", metavar="NAME", help="Recipe. A RUN's own settings are the default.")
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


@app.command()
def predict(
    model: Annotated[str, typer.Option(metavar="PATH", help="A RUN (its whole ensemble) or one model.")],
    images: Annotated[str, typer.Option(metavar="PATH", help="An image, a mosaic, a zip or a folder.")],
    out: Out,
    dataset: Dataset = None,
    part: Annotated[
        str | None, typer.Option(metavar="I/N", help="Only shard I of N, counted from 0.")
    ] = None,
    preset: RunPreset = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Map the road probability of every pixel."""
    from roadseg.stages.predict import predict

    settings = _settings_of(model, preset, config, assignments)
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
    from roadseg.roads.submissions.table import is_submission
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
    settings = settings_from(preset, config, _with_flags(assignments, flags))
    if any(map(is_submission, sources)):
        share = MAJORITY if threshold is None else threshold
        vote(
            sources,
            out,
            settings.ensemble,
            threshold=share,
            sample_submission=settings.export.sample_submission,
        )
    elif threshold is not None or sample_submission:
        raise InputError("--threshold and --sample-submission are for CSVs. For maps, give them to export.")
    else:
        ensemble(sources, out, settings.ensemble, dataset=dataset)
    typer.echo(out)


@app.command()
def evaluate(
    predictions: Predictions,
    labels: Annotated[str, typer.Option(metavar="PATH", help="Masks, a label raster or a vector file.")],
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
    """Score predictions against labels."""
    from roadseg.stages.evaluate import evaluate

    flags = {"export.threshold": threshold, "export.pixel_threshold": threshold}
    settings = _settings_of(predictions, preset, config, _with_flags(assignments, flags))
    scores = evaluate(
        predictions, labels, settings.export, settings.data, settings.graph if graph else None, subset=subset
    )
    table = "\n".join(f"{name:<16} {round(value, 4)}" for name, value in scores.items())
    typer.echo(json.dumps(scores) if as_json else table)


@app.command()
def export(
    predictions: Predictions,
    out: Out,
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
    size: Annotated[str | None, typer.Option(metavar="WxH", help="For a CSV: every image's size.")] = None,
    preset: RunPreset = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Write predictions as a submission CSV, masks or a road graph."""
    from roadseg.stages.export import export

    key = "export.threshold" if format == Format.csv else "export.pixel_threshold"
    flags = {key: threshold, "export.sample_submission": sample_submission}
    settings = _settings_of(predictions, preset, config, _with_flags(assignments, flags))
    sides = _two_numbers("--size", size, "x", "608x608")
    if sides and not 1 <= min(sides) <= max(sides) <= MAX_CSV_SIDE_PX:
        raise InputError(f"--size cannot be {size}: each side must be from 1 to {MAX_CSV_SIDE_PX:,} pixels.")
    shape = (sides[1], sides[0]) if sides else None
    export(predictions, out, format.value, settings.export, settings.graph, images=images, size=shape)
    typer.echo(out)


def _settings_of(
    source: str, preset: str | None, config: str | None, assignments: list[str] | None
) -> "Settings":
    """A RUN is used as it was made, unless a preset or settings file takes the place of its own."""
    from roadseg_pipelines.form import settings_for

    if preset:
        return settings_from(preset, config, assignments)
    return settings_for(source, config or "", assignments or [])


def _with_flags(assignments: list[str] | None, flags: Mapping[str, object]) -> list[str]:
    return [*(assignments or []), *(f"{key}={value}" for key, value in flags.items() if value is not None)]


def _two_numbers(flag: str, text: str | None, separator: str, example: str) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(rf"\s*([0-9]{{1,9}})\s*{separator}\s*([0-9]{{1,9}})\s*", text.lower())):
        raise InputError(f"{flag} cannot be '{text}'. Write two whole numbers, as in {flag} {example}.")
    return int(match[1]), int(match[2])
