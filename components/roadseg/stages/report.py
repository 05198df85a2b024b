"""Score a run on its validation images, and show what it predicts."""

from collections.abc import Sequence

from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.report import Metrics, ReportManifest, TaskMetrics
from roadseg.report.inputs import open_inputs
from roadseg.report.table import REPORTS
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.storage import Uri


def report(
    dataset: Uri,
    images: Uri | None,
    models: Sequence[Uri],
    predictions: Sequence[Uri],
    ensemble: Uri,
    out: Uri,
    export: ExportSettings,
    graph: GraphSettings,
) -> Metrics | TaskMetrics:
    """`models` and `predictions` are the members', in the ensemble's order."""
    with (
        new_artifact(out, ReportManifest.KIND) as folder,
        open_inputs(dataset, images, models, predictions, ensemble, export) as inputs,
    ):
        metrics = REPORTS[inputs.dataset.labels.kind](inputs, folder, export, graph)
        ReportManifest().write(folder)
    return metrics
