"""The command compare."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from roadseg_pipelines.commands.options import Assignments, Classes, with_inputs

if TYPE_CHECKING:
    from roadseg.stages.compare import Comparison, Standing

app = typer.Typer()

_LISTED_IMAGES = 10


@app.command()
def compare(
    runs: Annotated[
        list[str], typer.Argument(metavar="RUN RUN...", help="Runs or predictions of the same images.")
    ],
    labels: Annotated[str, typer.Option(metavar="PATH", help="The labels of those images.")],
    classes: Classes = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, with every image.")] = False,
    subset: Annotated[bool, typer.Option("--subset", help="Allow labels that have no prediction.")] = False,
    assignments: Assignments = None,
) -> None:
    """Show runs side by side: their settings, their scores, and whether a difference is real."""
    from roadseg.data.labels.schema import task_of
    from roadseg.settings.scopes import EVALUATE
    from roadseg.stages.compare import compare
    from roadseg_pipelines.form import settings_for

    scope, given = EVALUATE.without("graph", command="compare"), with_inputs(assignments, classes)
    task = task_of(None, labels)
    found = compare(
        [(run, settings_for(run, "", given, scope=scope, task=task)) for run in runs], labels, subset=subset
    )
    typer.echo(found.model_dump_json() if as_json else "\n".join(_lines(found)))


def _lines(found: "Comparison") -> Iterator[str]:
    letters = [
        chr(ord("A") + number) if number < 26 else str(number + 1) for number in range(len(found.runs))
    ]
    yield from (f"{letter}: {run}" for letter, run in zip(letters, found.runs, strict=True))
    if found.settings:
        yield from _table(
            ["Setting", *letters], [[key, *map(json.dumps, own)] for key, own in found.settings.items()]
        )
    for measure, standings in found.scores.items():
        rows = [[letter, *_cells(one, letter == "A")] for letter, one in zip(letters, standings, strict=True)]
        yield from _table(
            [f"{measure}, {found.images} images", "Score", "95% interval", "Against A", "95% interval", ""],
            rows,
        )
    measure, standings = next(iter(found.scores.items()))
    by_image = {image: [one.by_image[image] for one in standings] for image in standings[0].by_image}
    widest = sorted(by_image, key=lambda image: min(by_image[image]) - max(by_image[image]))[:_LISTED_IMAGES]
    rows = [[image, *(f"{score:.3f}" for score in by_image[image])] for image in widest]
    yield from _table([f"Images whose {measure} differs most", *letters], rows)


def _cells(one: "Standing", is_first: bool) -> list[str]:
    own = [f"{one.score:.3f}", "{:.3f} to {:.3f}".format(*one.interval) if one.interval else ""]
    if is_first:
        return [*own, "", "", ""]
    if one.difference_interval is None:
        return [*own, f"{one.difference:+.3f}", "", "too few images to tell"]
    verdict = "a tie" if not one.is_real else "better" if one.difference > 0 else "worse"
    return [*own, f"{one.difference:+.3f}", "{:+.3f} to {:+.3f}".format(*one.difference_interval), verdict]


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    yield ""
    yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows))
