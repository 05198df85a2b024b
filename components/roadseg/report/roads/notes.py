"""The sentences that say what a run's scores mean."""

from collections.abc import Sequence

from roadseg.artifacts.report import MemberResult, Result
from roadseg.messages import counted
from roadseg.report.inputs import Inputs
from roadseg.roads.submissions.ids import whole_name_warning


def note(inputs: Inputs, ensemble: Result) -> str:
    names = inputs.ensemble.validation_names
    if not names and any(maps.validation_names for maps in inputs.members):
        return (
            "The ensemble has no validation maps, although some members do. Give roadseg ensemble the "
            "dataset, and a weight above 0 for one of those members."
        )
    if not names:
        return (
            "This run has no validation images, and a score on training images would mislead. Set "
            "augment.validation_share above 0, or score labelled images with roadseg evaluate."
        )
    sentences = [
        f"Measured on {counted(len(names), 'validation image')}, by models that never trained on them."
    ]
    weights = inputs.ensemble.manifest.weights
    voters = [maps for maps, weight in zip(inputs.members, weights, strict=True) if weight]
    if any(not names <= maps.validation_names for maps in voters):
        sentences.append(
            "The scores are out of fold: each image is predicted only by the members that left it out, so "
            "they do not show what averaging all members adds."
        )
    if "tuned" in (ensemble.patch_threshold_source, ensemble.pixel_threshold_source):
        sentences.append("Thresholds were tuned on these same images, so expect somewhat less on new ones.")
    else:
        sentences.append("Any choice of epochs and weights was made on these same images.")
    return " ".join(sentences)


def warnings(inputs: Inputs, ensemble: Result, members: Sequence[MemberResult]) -> tuple[str, ...]:
    named = {"The ensemble": ensemble} | {f"Member {n} ({m.net})": m for n, m in enumerate(members)}
    found = [
        warning
        for number, model in enumerate(inputs.models)
        if (warning := model.time_limit_warning(f"member {number} ({model.architecture.net})"))
    ]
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
