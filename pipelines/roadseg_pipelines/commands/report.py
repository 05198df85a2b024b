"""The pipeline's last two steps, as commands."""

from typing import Annotated

import typer

from roadseg_pipelines.commands.options import Assignments, Config, Out, Preset, settings_from

app = typer.Typer()

Models = Annotated[
    list[str], typer.Option(metavar="PATH", help="A member's model. Give one for each member.")
]
Predictions = Annotated[
    list[str], typer.Option(metavar="PATH", help="A member's predictions, in the order of --model.")
]
Ensemble = Annotated[
    str, typer.Option(metavar="PATH", help="What `roadseg ensemble` made of the predictions.")
]


@app.command()
def report(
    dataset: Annotated[str, typer.Option(metavar="PATH", help="What `roadseg fetch` wrote.")],
    model: Models,
    predictions: Predictions,
    ensemble: Ensemble,
    out: Out,
    images: Annotated[str | None, typer.Option(metavar="PATH", help="The test images, if any.")] = None,
    preset: Preset = "default",
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Score a run on its validation images: metrics.json, report.html and predictions.pdf."""
    from roadseg.prediction.sources import kind_of_predictions
    from roadseg.settings.scopes import RUN

    # It takes the same settings as `assemble`, which records them all in the RUN.
    settings = settings_from(RUN, preset, config, assignments, kind_of_predictions(ensemble))
    from roadseg.stages.report import report

    metrics = report(dataset, images, model, predictions, ensemble, out, settings.export, settings.graph)
    for warning in metrics.warnings:
        typer.echo(f"Warning: {warning}", err=True)


@app.command()
def assemble(
    report: Annotated[str, typer.Option(metavar="PATH", help="What `roadseg report` wrote.")],
    model: Models,
    predictions: Predictions,
    ensemble: Ensemble,
    out: Out,
    preset: Preset = "default",
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Gather the steps' outputs into a RUN folder, with its submission files."""
    from roadseg.prediction.sources import kind_of_predictions
    from roadseg.settings.scopes import RUN

    settings = settings_from(RUN, preset, config, assignments, kind_of_predictions(ensemble))
    from roadseg.stages.assemble import assemble

    assemble(report, model, predictions, ensemble, settings, out)
