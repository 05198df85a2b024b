"""Gather a run's artifacts into the RUN folder."""

from collections.abc import Sequence
from pathlib import Path

from roadseg.artifacts.copying import copy_artifact, copy_files
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.predictions import PredictionsManifest, open_predictions
from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.report import METRICS, PAGE, PDF, Metrics, ReportManifest
from roadseg.artifacts.run import CONFIG, MEMBERS, MODEL, PREDICTIONS, SUBMISSION, RunManifest
from roadseg.artifacts.run_config import kept_config
from roadseg.errors import InputError
from roadseg.settings.run import Settings
from roadseg.stages.export import export
from roadseg.storage import Uri


def assemble(
    report: Uri,
    models: Sequence[Uri],
    predictions: Sequence[Uri],
    ensemble: Uri,
    settings: Settings,
    out: Uri,
) -> None:
    """`models` and `predictions` are the members', in the ensemble's order."""
    kept = kept_config(out, settings)
    with new_artifact(out, RunManifest.KIND, spared=kept) as folder:
        ReportManifest.read(report)
        copy_files(report, [METRICS, PAGE, PDF], folder)
        metrics = Metrics.model_validate_json((folder / METRICS).read_bytes())
        if not len(models) == len(predictions) == len(metrics.members):
            raise InputError(
                f"{report} is about {len(metrics.members)} members, but there are {len(models)} models and "
                f"{len(predictions)} predictions. Give the artifacts that the report was made from."
            )
        whole = _add_predictions(ensemble, settings, folder)
        with open_predictions(folder / PREDICTIONS) as delivered:
            thresholds = delivered.patch_threshold, delivered.pixel_threshold
        if thresholds != (metrics.patch_threshold, metrics.pixel_threshold):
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
            patch_threshold=metrics.patch_threshold,
            pixel_threshold=metrics.pixel_threshold,
            credits=whole.credits,
        ).write(folder)


def _add_predictions(uri: Uri, settings: Settings, folder: Path) -> PredictionsManifest:
    """Copy predictions into a folder, and write their submission beside them."""
    manifest = PredictionsManifest.read(uri)
    copy_artifact(uri, folder / PREDICTIONS)
    # The copy carries any given threshold, so that exporting it later gives this same submission.
    given = {"patch_threshold": settings.export.threshold, "pixel_threshold": settings.export.pixel_threshold}
    manifest.model_copy(update={k: v for k, v in given.items() if v is not None}).write(folder / PREDICTIONS)
    export(folder / PREDICTIONS, folder / SUBMISSION, "csv", settings.export, settings.graph)
    return manifest
