"""Write the files of a road run's report."""

from itertools import chain, islice
from pathlib import Path

from roadseg.artifacts.report import METRICS, PAGE, PDF, Metrics
from roadseg.report.inputs import Inputs
from roadseg.report.roads.page import ROAD_CARDS, render_page
from roadseg.report.roads.pdf import MAX_ROWS, write_pdf
from roadseg.report.roads.scoring import measure
from roadseg.report.roads.views import Shown
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings


def write_road_report(inputs: Inputs, folder: Path, export: ExportSettings, graph: GraphSettings) -> Metrics:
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
    return metrics
