"""Score exclusive classes against labels, pooled over all images."""

import numpy as np

from roadseg.artifacts.maps import blocks
from roadseg.artifacts.predictions import Predictions
from roadseg.classes.decided import Recoded
from roadseg.classes.metrics import NO_CLASS, ClassConfusion
from roadseg.data.labels.matching import image_keys, pair_with_labels
from roadseg.data.labels.reading import Labels
from roadseg.errors import InputError
from roadseg.geo.grid import all_valid
from roadseg.ratios import Evaluation
from roadseg.threads import each


def score(predictions: Predictions, labels: Labels, source: str, subset: bool) -> Evaluation:
    pairs = pair_with_labels(predictions, labels, source, subset)
    total = ClassConfusion(predictions.labels)
    compared, ratios = each(lambda name: _compare(predictions, name, labels, pairs[name]), list(pairs)), {}
    for key, own in zip(image_keys(pairs), compared, strict=True):
        total.merge(own)
        shared = np.diag(own.pixels)
        ratios[key] = np.array([shared, own.pixels.sum(axis=1) + own.pixels.sum(axis=0)[:-1] - shared], float)
    if not total.pixels.any():
        raise InputError(
            f"Every pixel of {source} is ignored or has no prediction. Check the table of classes."
        )
    scores = total.scores() | {"confusion": total.pixels[:, :-1].tolist(), "images": len(pairs)}
    return Evaluation(scores, {"mean_iou": ratios})


def _compare(predictions: Predictions, name: str, labels: Labels, label: str) -> ClassConfusion:
    confusion = ClassConfusion(predictions.labels)
    with predictions.open(name) as raw, labels.open(label, raw.grid) as mask:
        decided = Recoded(raw, np.arange(len(predictions.labels.classes), dtype=np.uint8))
        for block in blocks(raw.grid):
            (numbers, seen), (truth, known) = decided.read(*block), mask.read(*block)
            # A mask that calls labelled ground void has missed it. Only roadseg's own maps mark no imagery.
            if seen is not None and not predictions.marks_nodata:
                numbers, seen = np.where(seen, numbers, np.uint8(NO_CLASS)), None
            confusion.add(numbers, truth, all_valid(seen, known))
    return confusion
