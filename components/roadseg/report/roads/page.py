"""The page of a road run."""

from collections.abc import Sequence

from roadseg.artifacts.report import Metrics
from roadseg.report.inputs import Inputs
from roadseg.report.page import render
from roadseg.report.roads.cards import OUTCOME_COLOURS, case_card, road_card
from roadseg.report.roads.scoring import Case
from roadseg.report.roads.views import View
from roadseg.report.shown import Shown
from roadseg.settings.graph import GraphSettings

ROAD_CARDS = 12
_CASE_CARDS = 6


def render_page(
    inputs: Inputs, metrics: Metrics, cases: Sequence[Case], views: Sequence[View], graph: GraphSettings
) -> str:
    shown = Shown(inputs)
    return render(
        "roads/page.html.jinja",
        inputs,
        metrics=metrics,
        shown_title=shown.title(ROAD_CARDS),
        shown=[road_card(view, shown.predictions, metrics.pixel_threshold, graph) for view in views],
        worst=[case_card(case, inputs) for case in cases[:_CASE_CARDS]],
        outcome_colours=OUTCOME_COLOURS,
    )
