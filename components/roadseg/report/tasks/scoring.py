"""Score the ensemble, each member and the task's trivial answer on validation images."""

from collections import defaultdict
from typing import Any, NamedTuple

from roadseg.artifacts.report import TaskMemberResult, TaskMetrics
from roadseg.report.inputs import Inputs, Maps
from roadseg.report.notes import note, time_limit_warnings
from roadseg.report.tasks.terms import Scorer, Terms


class Measured(NamedTuple):
    metrics: TaskMetrics
    scorer: Scorer
    """The ensemble's."""
    cases: dict[str, float]
    """The ensemble's score on each validation image, from the worst to the best."""


def measure(inputs: Inputs, terms: Terms) -> Measured:
    ensemble, (score, title) = inputs.ensemble, next(iter(terms.score_titles.items()))
    # Scores compare only on the same images, so the ensemble is scored on each member's as well.
    image_sets = {maps.validation_names for maps in (ensemble, *inputs.members)}
    together: dict[frozenset[str], Scorer] = defaultdict(terms.scorer)
    alone, cases = [terms.scorer() for _ in inputs.members], {}
    for name in sorted(frozenset().union(*image_sets)):
        _, truth, valid = inputs.sample(name)
        for scorer, member in zip(alone, inputs.members, strict=True):
            if member.validation and name in member.validation_names:
                scorer.add(terms.decided(member.validation, name, False)[0], truth, valid)
        if ensemble.validation and name in ensemble.validation_names:
            decided, _ = terms.decided(ensemble.validation, name, False)
            for names in (names for names in image_sets if name in names):
                cases[name] = together[names].add(decided, truth, valid)

    def result(maps: Maps, scorer: Scorer) -> dict[str, Any]:
        count = len(maps.validation_names)
        fields = {"validation_images": count, "baseline": terms.baseline(scorer) if count else None}
        return (scorer.scores() if count else {score: None}) | fields | {"thresholds": maps.test.thresholds}

    members = [
        TaskMemberResult(
            **result(maps, scorer),
            net=model.architecture.net,
            weight=weight,
            steps=model.steps,
            planned_steps=model.planned_steps,
            ensemble_on_same_images=together[names].scores()[score]
            if (names := maps.validation_names) and names <= ensemble.validation_names
            else None,
        )
        for maps, scorer, model, weight in zip(
            inputs.members, alone, inputs.models, ensemble.manifest.weights, strict=True
        )
    ]
    whole = result(ensemble, together[ensemble.validation_names])
    warnings = time_limit_warnings(inputs)
    if whole[score] is not None and whole[score] <= whole["baseline"]:
        warnings.append(
            f"The ensemble scores {whole[score]:.3f}, and {terms.baseline_title.lower()} scores "
            f"{whole['baseline']:.3f}. Check the labels, train for longer or choose a stronger net."
        )
    metrics = TaskMetrics(
        **whole,
        task=inputs.dataset.labels.kind,
        score=score,
        score_title=title,
        note=note(inputs, tuned=bool(ensemble.manifest.thresholds)),
        warnings=tuple(warnings),
        members=tuple(members),
    )
    return Measured(
        metrics, together[ensemble.validation_names], dict(sorted(cases.items(), key=lambda case: case[1]))
    )
