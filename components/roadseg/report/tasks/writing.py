"""Write the files of the report."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from roadseg.artifacts.report import METRICS, PAGE, PDF, TaskMetrics
from roadseg.report.cards import Card
from roadseg.report.inputs import Inputs
from roadseg.report.page import render
from roadseg.report.pdf import MAX_ROWS, Row, write_pdf
from roadseg.report.pictures import jpeg, png
from roadseg.report.shown import Shown, sample_picture
from roadseg.report.tasks.scoring import measure
from roadseg.report.tasks.terms import Terms
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.threads import each

_SHOWN_CARDS = 12
_CASES = 4
_HEADINGS = ("Image", "Prediction", "Both")


def write_task_report(
    kind: type[Terms], inputs: Inputs, folder: Path, export: ExportSettings, graph: GraphSettings
) -> TaskMetrics:
    terms, shown = kind(inputs.dataset.labels, export), Shown(inputs)
    metrics, scorer, cases = measure(inputs, terms)
    (folder / METRICS).write_text(metrics.model_dump_json(indent=1), encoding="utf-8")
    cards = each(lambda name: _card(shown, terms, name), shown.predictions.names[:MAX_ROWS])
    # Only the page's few are kept. The rest pass through the PDF one at a time.
    first = list(islice(cards, _SHOWN_CARDS))
    page = render(
        "tasks/page.html.jinja",
        inputs,
        metrics=metrics,
        terms=terms,
        tables=terms.tables(scorer, metrics.thresholds) if cases else [],
        shown_title=shown.title(_SHOWN_CARDS),
        shown=first,
        worst=[card for case in islice(cases.items(), _CASES) for card in _case_cards(inputs, terms, *case)],
    )
    (folder / PAGE).write_text(page, encoding="utf-8")
    rows = (
        Row(card.name, ([card.image], card.overlays, [card.image, *card.overlays]))
        for card in chain(first, cards)
    )
    write_pdf(folder / PDF, rows, shown.title(MAX_ROWS), _HEADINGS, inputs.credits)
    return metrics


def _card(shown: Shown, terms: Terms, name: str) -> Card:
    decided, grid = terms.decided(shown.predictions, name, shown.is_test)
    picture = shown.picture(name, grid)
    size = picture.shape[0], picture.shape[1]
    return Card(
        name,
        f"{grid.width:,} \N{MULTIPLICATION SIGN} {grid.height:,} px",
        *size,
        jpeg(picture),
        [png(terms.paint(decided, size))],
    )


def _case_cards(inputs: Inputs, terms: Terms, name: str, score: float) -> Iterator[Card]:
    """The labels, and then the prediction."""
    assert inputs.ensemble.validation
    sample = inputs.sample(name)
    picture = sample_picture(sample.image)
    size = picture.shape[0], picture.shape[1]
    predicted = terms.paint(terms.decided(inputs.ensemble.validation, name, False)[0], size)
    yield Card(name, "labelled", *size, jpeg(picture), [png(terms.paint_labels(sample, size))])
    yield Card(name, f"predicted, {terms.case_title} {score:.2f}", *size, jpeg(picture), [png(predicted)])
