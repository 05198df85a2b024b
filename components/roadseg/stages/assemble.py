"""Gather a run's artifacts into the RUN folder."""

from collections.abc import Sequence
from pathlib import Path

from roadseg.artifacts.copying import copy_artifact, copy_files
from roadseg.artifacts.destination import check_inputs_survive
from roadseg.artifacts.members import check_members
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.predictions import PredictionsManifest
from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.report import METRICS, PAGE, PDF, ReportManifest, read_metrics
from roadseg.artifacts.run import CONFIG, MEMBERS, MODEL, PREDICTIONS, RunManifest
from roadseg.artifacts.run_config import kept_config
from roadseg.errors import InputError
from roadseg.prediction.sources import open_predictions
from roadseg.settings.run import Settings
from roadseg.storage import Uri
from roadseg.tasks.exporters import exporter_for


def assemble(
    report: Uri,
    models: Sequence[Uri],
    predictions: Sequence[Uri],
    ensemble: Uri,
    settings: Settings,
    out: Uri,
) -> None:
    """`models` and `predictions` are the members', in the ensemble's order."""
    check_inputs_survive(out, report, *models, *predictions, ensemble, *settings.export.files)
    kept = kept_config(out, settings)
    with new_artifact(out, RunManifest.KIND, spared=kept) as folder:
        ReportManifest.read(report)
        copy_files(report, [METRICS, PAGE, PDF], folder)
        metrics = read_metrics((folder / METRICS).read_bytes())
        if not len(models) == len(predictions) == len(metrics.members):
            raise InputError(
                f"{report} is about {len(metrics.members)} members, but there are {len(models)} models and "
                f"{len(predictions)} predictions. Give the artifacts that the report was made from."
            )
        check_members(models, predictions, ensemble)
        whole = _add_predictions(ensemble, settings, folder)
        if whole.thresholds != metrics.thresholds:
            raise InputError(
                f"{report} was scored at other thresholds than the submission would use. Give `report` and "
                "`assemble` the same ensemble and the same export settings."
            )
        members = [f"{MEMBERS}/{index}" for index in range(len(models))]
        for member, model, own in zip(members, models, predictions, strict=True):
            ModelManifest.read(model)
            copy_artifact(model, folder / member / MODEL)
            _add_predictions(own, settings, folder / member)
        (folder / CONFIG).write_bytes(kept.get(CONFIG) or settings.model_dump_json(indent=1).encode())
        RunManifest(
            members=tuple(f"{member}/{MODEL}" for member in members),
            weights=whole.weights,
            thresholds=whole.thresholds,
            credits=whole.credits,
            submission_size=settings.export.size,
        ).write(folder)


def _add_predictions(uri: Uri, settings: Settings, folder: Path) -> PredictionsManifest:
    """Copy predictions and write the task's run files. Returns a manifest with the thresholds used."""
    manifest = PredictionsManifest.read(uri)
    copy_artifact(uri, folder / PREDICTIONS)
    exporter = exporter_for(manifest.labels)
    # The copy carries any given threshold and size, so that exporting it later gives these same files.
    thresholds = manifest.thresholds | exporter.given_thresholds(manifest.labels, settings.export)
    manifest.model_copy(update={"thresholds": thresholds, "submission_size": settings.export.size}).write(
        folder / PREDICTIONS
    )
    with open_predictions(folder / PREDICTIONS) as raw:
        exported = exporter.postprocessed(raw, settings.export)
        exporter.write_run_files(exported, folder, settings.export)
    return manifest.model_copy(update={"thresholds": exported.thresholds})
