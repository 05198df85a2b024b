"""report.html: one file with no script and no link to the outside, so it can be mailed or shown in a UI."""

from roadseg.artifacts.review import REVIEW, read_review
from roadseg.messages import counted
from roadseg.report.cards import place_card
from roadseg.report.curves import draw_curves, member_colour
from roadseg.report.inputs import Inputs
from roadseg.report.templates import templates
from roadseg.tasks.table import task_for

_PLACE_CARDS = 8


def render(template: str, inputs: Inputs, **own: object) -> str:
    """The template extends page.html.jinja, and `own` holds what it adds."""
    folder = inputs.ensemble.folder
    places = read_review(folder)[:_PLACE_CARDS] if (folder / REVIEW).exists() else []
    return (
        templates()
        .get_template(template)
        .render(
            summary=_summary(inputs),
            uneven=any(maps.validation_names != inputs.ensemble.validation_names for maps in inputs.members),
            member_colour=member_colour,
            models=inputs.models,
            charts=draw_curves(inputs.models, task_for(inputs.dataset.labels).score_name),
            pretrained=any(epoch.phase == "additional" for model in inputs.models for epoch in model.history),
            places=[place_card(rank, place, inputs) for rank, place in enumerate(places, 1)],
            members_disagree=any(place.disagreement for place in places),
            credits=inputs.credits,
            **own,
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
