"""Write the files of a road run's report."""

from itertools import chain, islice
from pathlib import Path

from roadseg.artifacts.report import METRICS, PAGE, PDF, Metrics
from roadseg.geo.scene import as_rgb
from roadseg.report.inputs import Inputs
from roadseg.report.pdf import MAX_ROWS, Row, write_pdf
from roadseg.report.pictures import jpeg, tint
from roadseg.report.roads.page import ROAD_CARDS, render_page
from roadseg.report.roads.scoring import measure
from roadseg.report.roads.views import ROAD_COLOUR, View, road_views
from roadseg.report.shown import Shown
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings


def write_road_report(inputs: Inputs, folder: Path, export: ExportSettings, graph: GraphSettings) -> Metrics:
    metrics, cases = measure(inputs, export)
    (folder / METRICS).write_text(metrics.model_dump_json(indent=1), encoding="utf-8")
    shown = Shown(inputs)
    views = road_views(shown, inputs.ensemble.test.thresholds, MAX_ROWS)
    # Only the page's few are kept. The rest pass through the PDF one at a time.
    first = list(islice(views, ROAD_CARDS))
    (folder / PAGE).write_text(render_page(inputs, metrics, cases, first, graph), encoding="utf-8")
    headings = (
        "Image",
        "Road probability, 0 (black) to 1 (white)",
        f"Road patches: mean above {metrics.patch_threshold:g}",
    )
    write_pdf(folder / PDF, map(_row, chain(first, views)), shown.title(MAX_ROWS), headings, inputs.credits)
    return metrics


def _row(view: View) -> Row:
    probabilities = jpeg(as_rgb(view.probabilities[..., None]))
    return Row(view.name, ([view.image], [probabilities], [view.image, tint(view.road_patches, ROAD_COLOUR)]))
