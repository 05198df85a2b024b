"""report.html: one file with no script and no link to the outside, so it can be mailed or shown in a UI."""

from collections.abc import Sequence

from roadseg.artifacts.report import Metrics
from roadseg.artifacts.review import read_review
from roadseg.messages import counted
from roadseg.report.curves import draw_curves, member_colour
from roadseg.report.inputs import Inputs
from roadseg.report.roads.cards import OUTCOME_COLOURS, case_card, place_card, road_card
from roadseg.report.roads.scoring import Case
from roadseg.report.roads.views import Shown, View
from roadseg.report.templates import templates
from roadseg.settings.graph import GraphSettings

ROAD_CARDS = 12
_CASE_CARDS = 6
_PLACE_CARDS = 8


def render_page(
    inputs: Inputs, metrics: Metrics, cases: Sequence[Case], views: Sequence[View], graph: GraphSettings
) -> str:
    shown = Shown(inputs)
    places = read_review(inputs.ensemble.folder)[:_PLACE_CARDS]
    return (
        templates()
        .get_template("roads/page.html.jinja")
        .render(
            summary=_summary(inputs),
            metrics=metrics,
            uneven=any(maps.validation_names != inputs.ensemble.validation_names for maps in inputs.members),
            member_colour=member_colour,
            models=inputs.models,
            charts=draw_curves(inputs.models),
            pretrained=any(epoch.phase == "additional" for model in inputs.models for epoch in model.history),
            roads_title=shown.title(ROAD_CARDS),
            roads=[road_card(view, shown.predictions, metrics.pixel_threshold, graph) for view in views],
            worst=[case_card(case, inputs) for case in cases[:_CASE_CARDS]],
            outcome_colours=OUTCOME_COLOURS,
            places=[place_card(rank, place, inputs) for rank, place in enumerate(places, 1)],
            members_disagree=any(place.disagreement for place in places),
            credits=inputs.credits,
        )
    )


def _summary(inputs: Inputs) -> str:
    roles = [item.role for item in inputs.dataset.items]
    counts = {
        "member": len(inputs.members),
        "labelled image": roles.count("main"),
        "additional image": roles.count("additional"),
        "test image": len(inputs.ensemble.test.names),
    }
    return " · ".join(counted(count, noun) for noun, count in counts.items() if count)
