"""The warnings of a road run."""

from collections.abc import Sequence

from roadseg.artifacts.report import MemberResult, Result
from roadseg.data.tables.ids import whole_name_warning
from roadseg.report.inputs import Inputs
from roadseg.report.notes import time_limit_warnings


def warnings(inputs: Inputs, ensemble: Result, members: Sequence[MemberResult]) -> tuple[str, ...]:
    named = {"The ensemble": ensemble} | {f"Member {n} ({m.net})": m for n, m in enumerate(members)}
    found = time_limit_warnings(inputs)
    found += [
        f"{name} predicts no road at threshold {result.patch_threshold:g}, in all of the test images or all "
        "of the validation images. Check the labels, train for longer or lower export.threshold."
        for name, result in named.items()
        if result.predicts_no_road
    ]
    accuracy, floor = ensemble.patch_accuracy, ensemble.all_background.patch_accuracy
    if floor == 1:
        found.append(
            "The validation images hold no road patch, so the scores say nothing about finding roads."
        )
    elif accuracy is not None and floor is not None and accuracy <= floor and not ensemble.predicts_no_road:
        found.append(
            f"The ensemble's patch accuracy ({accuracy:.3f}) is no better than calling everything "
            f"background ({floor:.3f}). Check the labels, train for longer or choose a stronger net."
        )
    if renamed := whole_name_warning(inputs.ensemble.test.names):
        found.append(renamed)
    return tuple(found)
