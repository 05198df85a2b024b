"""Score road maps against labels, pooled over all images."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from roadseg.artifacts.maps import blocks
from roadseg.artifacts.predictions import Predictions
from roadseg.data.labels.matching import image_keys, pair_with_labels
from roadseg.data.labels.reading import Labels
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, Reader, ValidWhere, all_valid
from roadseg.geo.imagery import Imagery
from roadseg.geo.scene import open_scene
from roadseg.ratios import Evaluation, Ratios
from roadseg.roads.metrics import PIXEL_THRESHOLD, Confusion
from roadseg.settings.graph import GraphSettings
from roadseg.threads import each

if TYPE_CHECKING:
    from roadseg.roads.graph.network import Shapes

log = logging.getLogger(__name__)


def score(
    predictions: Predictions, labels: Labels, source: str, graph: GraphSettings | None, subset: bool
) -> Evaluation:
    """`source` names the labels in messages."""
    pairs = pair_with_labels(predictions, labels, source, subset)
    confusion, routes, unlabelled = Confusion(), None, False
    if graph:
        from roadseg.roads.graph.scores import GraphScores

        routes = GraphScores(graph)
    by_image: dict[str, Ratios] = defaultdict(dict)
    compared = each(lambda pair: _compare(predictions, labels, pair, graph), list(pairs.items()))
    for label, (own, gaps, lines) in zip(image_keys(pairs), compared, strict=True):
        confusion.merge(own)
        for measure, ratio in own.ratios(predictions.thresholds).items():
            by_image[measure][label] = ratio
        unlabelled |= gaps
        if routes and lines:
            routes.add(*lines)
    if not confusion.patch_count:
        raise InputError(f"Every pixel of {source} is ignored or has no prediction. Check data.ignore_value.")
    if unlabelled and not confusion.has_road and labels.settings.ignore_value is None:
        raise InputError(
            f"{source} holds only background and nodata. If the nodata value marks roads, name it in "
            "data.road_values; if it marks unlabelled ground, in data.ignore_value."
        )
    scores = confusion.scores(predictions.thresholds)
    if not scores["patch_precision"] and not scores["patch_recall"]:
        log.warning("The predictions find none of the labelled road")
    listed = {
        **scores,
        **(routes.scores() if routes else {}),
        **{f"{unit}_threshold": value for unit, value in predictions.thresholds.items()},
        "images": len(pairs),
    }
    return Evaluation(listed, by_image)


def _compare(
    predictions: Predictions, labels: Labels, pair: tuple[str, str], graph: GraphSettings | None
) -> tuple[Confusion, bool, "tuple[Shapes, Shapes, Grid] | None"]:
    """The counts, whether some pixels have no label, and the lines of both sides if `graph` is given."""
    name, label = pair
    image = None if predictions.marks_nodata else labels.image_for(label)
    grid = None
    if not predictions.sized:
        with labels.open(label) as mask:
            grid = mask.grid
    with (
        predictions.open(name, grid) as raw,
        labels.open(label, raw.grid) as mask,
        _with_imagery(raw, image, labels.settings.blank_fill is not False) as predicted,
    ):
        confusion, whole, unlabelled = Confusion(), True, False
        for block in blocks(predicted.grid):
            (probabilities, seen), (truth, known) = predicted.read(*block), mask.read(*block)
            confusion.add(probabilities, truth, all_valid(seen, known))
            whole = whole and seen is None and known is None
            unlabelled |= known is not None
        if graph is None:
            return confusion, unlabelled, None
        from roadseg.roads.graph.tracing import trace

        # Roads where the other side has no pixels count as neither false negatives nor false positives.
        proposal, drawn = (
            (predicted, mask) if whole else (ValidWhere(predicted, mask), ValidWhere(mask, predicted))
        )
        lines = labels.lines(predicted.grid, label) if whole else None
        if lines is None:
            lines = trace(drawn, PIXEL_THRESHOLD, graph).lines
        proposed = trace(proposal, predictions.thresholds["pixel"], graph).lines
        return confusion, unlabelled, (proposed, lines, predicted.grid)


@contextmanager
def _with_imagery(road_map: Reader, image: str | None, blank_fill: bool) -> Iterator[Reader]:
    """A CSV or PNG cannot mark its image's nodata, so it is read from the image beside the labels."""
    if image is None:
        yield road_map
        return
    with open_scene(image, Imagery(blank_fill=blank_fill)) as scene:
        yield ValidWhere(road_map, scene) if scene.grid.coincides_with(road_map.grid) else road_map
