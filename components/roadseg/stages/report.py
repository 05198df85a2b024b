"""Score a run on its validation images, and show what it predicts."""

from collections.abc import Sequence
from itertools import chain, islice

from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.report import METRICS, PAGE, PDF, Metrics, ReportManifest
from roadseg.report.inputs import open_inputs
from roadseg.report.page import ROAD_CARDS, render_page
from roadseg.report.pdf import MAX_ROWS, write_pdf
from roadseg.report.scoring import measure
from roadseg.report.views import Shown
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
) -> Metrics:
    """`models` and `predictions` are the members', in the ensemble's order."""
    with (
        new_artifact(out, ReportManifest.KIND) as folder,
        open_inputs(dataset, images, models, predictions, ensemble, export) as inputs,
    ):
        metrics, cases = measure(inputs, export)
        (folder / METRICS).write_text(metrics.model_dump_json(indent=1), encoding="utf-8")
        shown = Shown(inputs)
        views = shown.views(MAX_ROWS)
        # Only the page's few are kept. The rest pass through the PDF one at a time.
        first = list(islice(views, ROAD_CARDS))
        (folder / PAGE).write_text(render_page(inputs, metrics, cases, first, graph), encoding="utf-8")
        write_pdf(
            folder / PDF, chain(first, views), shown.title(MAX_ROWS), metrics.patch_threshold, inputs.credits
        )
        ReportManifest().write(folder)
    return metrics
