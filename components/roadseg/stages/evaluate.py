"""The evaluate stage: score predictions against labels, pooled over all images."""

import logging
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from roadseg import storage
from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.maps import blocks
from roadseg.artifacts.predictions import Predictions, open_predictions
from roadseg.errors import InputError
from roadseg.inference.cleaning import as_exported
from roadseg.messages import some_of
from roadseg.metrics import PIXEL_THRESHOLD, Tally
from roadseg.rasters.grid import Grid, Reader, all_valid, with_validity
from roadseg.rasters.labels import Labels, open_labels
from roadseg.settings.data import DataSettings
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.submissions.ids import pair_by_id
from roadseg.threads import each

if TYPE_CHECKING:
    from roadseg.graph.network import Shapes

log = logging.getLogger(__name__)


def evaluate(
    predictions: storage.Uri,
    labels: storage.Uri,
    settings: ExportSettings,
    data: DataSettings,
    graph: GraphSettings | None,
    *,
    subset: bool = False,
) -> dict[str, float]:
    """Scores of the predictions as `settings` would export them; of their road graph too, given `graph`.

    Labels that have no prediction are an error unless `subset`, as leaving images out changes the score.
    """
    with open_predictions(predictions) as raw, open_labels(labels, data) as truth:
        exported = as_exported(raw, settings)
        pairs = _pair(exported, truth, str(labels), subset)
        tally, routes, unlabelled = Tally(), None, False
        if graph:
            from roadseg.graph.scores import GraphTally

            routes = GraphTally(graph)
        for own, gaps, lines in each(
            lambda pair: _compare(exported, truth, pair, graph), list(pairs.items())
        ):
            tally.merge(own)
            unlabelled |= gaps
            if routes and lines:
                routes.add(*lines)
    if not tally.patch_count:
        raise InputError(f"Every pixel of {labels} is ignored or has no prediction. Check data.ignore_value.")
    if unlabelled and not tally.has_road and data.ignore_value is None:
        raise InputError(
            f"{labels} holds only background and nodata. If the nodata value marks roads, name it in "
            "data.road_values; if it marks unlabelled ground, in data.ignore_value."
        )
    scores = tally.scores(exported.patch_threshold, exported.pixel_threshold)
    if not scores["patch_precision"] and not scores["patch_recall"]:
        log.warning("The predictions find none of the labelled road")
    return {
        **scores,
        **(routes.scores() if routes else {}),
        "patch_threshold": exported.patch_threshold,
        "pixel_threshold": exported.pixel_threshold,
        "images": len(pairs),
    }


def _pair(predictions: Predictions, labels: Labels, source: str, subset: bool) -> dict[str, str]:
    """For each prediction, the name to ask the labels for."""
    if not predictions.names:
        raise InputError(f"{predictions.source} holds no maps. Predict some images first.")
    if labels.names is None or len(labels.names) == len(predictions.names) == 1:
        return {name: name for name in predictions.names}
    pairs = {name: found for name in predictions.names if (found := labels.name_for(name))}
    if not pairs:
        pairs = pair_by_id(predictions.names, labels.names)
        if pairs and predictions.sized:
            log.info("Pairing files by their final numbers, such as %s with %s", *next(iter(pairs.items())))
    if lacking := [name for name in predictions.names if name not in pairs]:
        raise InputError(f"{source} has no labels for {some_of(lacking, 50)}. Name each mask as its image.")
    uses = Counter(pairs.values())
    for name in (name for name, label in pairs.items() if uses[label] > 1):
        with predictions.open(name) as reader:
            if reader.grid.crs is None:  # Only a georeference can say which part of a mask is meant.
                raise InputError(
                    f"{name} is not the only prediction for {pairs[name]}. Keep one for each mask."
                )
    if not subset and (unused := [name for name in labels.names if name not in uses]):
        raise InputError(
            f"{predictions.source} has no prediction for {some_of(unused, 50)}. Predict those images too, "
            "or add --subset to score the others alone."
        )
    return pairs


def _compare(
    predictions: Predictions, labels: Labels, pair: tuple[str, str], graph: GraphSettings | None
) -> tuple[Tally, bool, "tuple[Shapes, Shapes, Grid] | None"]:
    """The counts, whether some pixels have no label, and the lines of both sides if `graph` is given."""
    name, label = pair
    grid = None
    if not predictions.sized:
        with labels.open(label) as mask:
            grid = mask.grid
    with predictions.open(name, grid) as predicted, labels.open(label, predicted.grid) as mask:
        tally, whole, unlabelled = Tally(), True, False
        for block in blocks(predicted.grid):
            (probabilities, seen), (truth, known) = predicted.read(*block), mask.read(*block)
            tally.add(probabilities, truth, all_valid(seen, known))
            whole = whole and seen is None and known is None
            unlabelled |= known is not None
        if graph is None:
            return tally, unlabelled, None
        from roadseg.graph.tracing import trace

        # Roads where the other side has no pixels are neither missed nor invented.
        proposal, drawn = (predicted, mask) if whole else (_Within(predicted, mask), _Within(mask, predicted))
        lines = labels.lines(predicted.grid, label) if whole else None
        if lines is None:
            lines = trace(drawn, PIXEL_THRESHOLD, graph).lines
        proposed = trace(proposal, predictions.pixel_threshold, graph).lines
        return tally, unlabelled, (proposed, lines, predicted.grid)


@dataclass(frozen=True)
class _Within:
    """One reader, valid only where another is too."""

    source: Reader
    other: Reader

    @property
    def grid(self) -> Grid:
        return self.source.grid

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        values, valid = self.source.read(top, left, height, width)
        return with_validity(values, all_valid(valid, self.other.read(top, left, height, width)[1]))
