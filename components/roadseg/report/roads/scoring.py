"""Score the ensemble, each member and the all-background answer on validation images."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from roadseg.artifacts.maps import blocks
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.report import MemberResult, Metrics, Result, Scores, Source
from roadseg.report.inputs import Inputs, Maps
from roadseg.report.notes import note
from roadseg.report.roads.notes import warnings
from roadseg.roads.metrics import PATCH_THRESHOLD, Confusion, patch_levels, road_patches
from roadseg.settings.prediction import ExportSettings


class Case(NamedTuple):
    """How the ensemble did on one validation image."""

    name: str
    wrong_share: float


def measure(inputs: Inputs, export: ExportSettings) -> tuple[Metrics, list[Case]]:
    """The metrics, and the validation images from worst to best. Each image is read once."""
    ensemble = inputs.ensemble
    everyone = [ensemble, *inputs.members]
    # Scores compare only on the same images, so the ensemble and all background are scored on each set.
    image_sets = {maps.validation_names for maps in everyone}
    together: dict[frozenset[str], Confusion] = defaultdict(Confusion)
    background: dict[frozenset[str], Confusion] = defaultdict(Confusion)
    alone = [Confusion() for _ in inputs.members]
    cases = []
    for name in sorted(frozenset().union(*image_sets)):
        _, truth, valid = inputs.sample(name)
        for confusion, member in zip(alone, inputs.members, strict=True):
            if name in member.validation_names:
                confusion.add(member.validation_map(inputs.items[name]), truth, valid)
        sets = [names for names in image_sets if name in names]
        for names in sets:
            background[names].add(np.zeros_like(truth), truth, valid)
        if name in ensemble.validation_names:
            values = ensemble.validation_map(inputs.items[name])
            for names in sets:
                together[names].add(values, truth, valid)
            predicted = road_patches(patch_levels(values, valid), ensemble.test.thresholds["patch"])
            levels = patch_levels(truth, valid)
            wrong = predicted != road_patches(levels, PATCH_THRESHOLD)
            cases.append(Case(name, wrong.sum() / max((levels >= 0).sum(), 1)))

    members = [
        MemberResult(
            **dict(_result(maps, confusion, background[maps.validation_names], export)),
            net=model.architecture.net,
            weight=weight,
            steps=model.steps,
            planned_steps=model.planned_steps,
            # The ensemble has no map of an image that only members of weight 0 left out.
            ensemble_on_same_images=_scores(together[maps.validation_names], ensemble)
            if maps.validation_names <= ensemble.validation_names
            else Scores(),
        )
        for maps, confusion, model, weight in zip(
            inputs.members, alone, inputs.models, ensemble.manifest.weights, strict=True
        )
    ]
    result = _result(
        ensemble, together[ensemble.validation_names], background[ensemble.validation_names], export
    )
    metrics = Metrics(
        **dict(result),
        note=note(inputs, "tuned" in (result.patch_threshold_source, result.pixel_threshold_source)),
        warnings=warnings(inputs, result, members),
        members=tuple(members),
    )
    return metrics, sorted(cases, key=lambda case: -case.wrong_share)


def _result(maps: Maps, confusion: Confusion, background: Confusion, export: ExportSettings) -> Result:
    return Result(
        **dict(_scores(confusion, maps)),
        validation_images=len(maps.validation_names),
        all_background=_scores(background, maps),
        patch_threshold=maps.test.thresholds["patch"],
        patch_threshold_source=_source(export.threshold, maps.manifest.thresholds.get("patch")),
        pixel_threshold=maps.test.thresholds["pixel"],
        pixel_threshold_source=_source(export.pixel_threshold, maps.manifest.thresholds.get("pixel")),
        predicts_no_road=any(
            not _has_road(predictions, maps.test.thresholds["patch"])
            for predictions in (maps.validation, maps.test)
            if predictions and predictions.names
        ),
    )


def _scores(confusion: Confusion, maps: Maps) -> Scores:
    if not confusion.patch_count:
        return Scores()
    return Scores.model_validate(confusion.scores(maps.test.thresholds))


def _source(given: float | None, tuned: float | None) -> Source:
    if given is not None:
        return "given"
    return "default" if tuned is None else "tuned"


def _has_road(predictions: Predictions, threshold: float) -> bool:
    for name in predictions.names:
        with predictions.open(name) as reader:
            for box in blocks(reader.grid):
                if road_patches(patch_levels(*reader.read(*box)), threshold).any():
                    return True
    return False
