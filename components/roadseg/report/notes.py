"""The sentences that say what any run's scores mean."""

from roadseg.messages import counted
from roadseg.report.inputs import Inputs


def note(inputs: Inputs, tuned: bool) -> str:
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
    if tuned:
        sentences.append("Thresholds were tuned on these same images, so expect somewhat less on new ones.")
    else:
        sentences.append("Any choice of epochs and weights was made on these same images.")
    return " ".join(sentences)


def time_limit_warnings(inputs: Inputs) -> list[str]:
    return [
        warning
        for number, model in enumerate(inputs.models)
        if (warning := model.time_limit_warning(f"member {number} ({model.architecture.net})"))
    ]
