"""Fit an ensemble on validation maps: for each item, those of the members that never trained on it."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from roadseg import storage
from roadseg.artifacts.dataset import DatasetManifest, read_sample
from roadseg.artifacts.predictions import Predictions, PredictionsManifest, open_predictions
from roadseg.ensembles.averaging import write_mean
from roadseg.ensembles.weights import fit_weights
from roadseg.errors import InputError
from roadseg.messages import some_of
from roadseg.metrics import Counts, Tally, patch_levels
from roadseg.threads import each

log = logging.getLogger(__name__)


class OutOfFold:
    def __init__(self, members: Sequence[Predictions], dataset: storage.Uri, stack: ExitStack) -> None:
        items = {item.name: item for item in DatasetManifest.read(dataset).items}
        self._dataset = stack.enter_context(storage.local_copy(dataset))
        self._count = len(members)
        self._members = {
            index: stack.enter_context(open_predictions(member.validation))
            for index, member in enumerate(members)
            if member.validation
        }
        self._holders: dict[str, list[int]] = {}
        for index, member in self._members.items():
            if strangers := [name for name in member.names if name not in items]:
                raise InputError(
                    f"{member.source} has maps of {some_of(strangers)}, which {dataset} lacks. "
                    "Give the dataset that these predictions were made with."
                )
            for name in member.names:
                self._holders.setdefault(name, []).append(index)
        self._items = [item for item in items.values() if item.name in self._holders]

    def weights(self) -> list[float]:
        if len(self._members) < self._count:
            log.info("Members count equally, as some trained on every image and so have no validation score")
            return []
        levels: list[dict[str, Counts]] = [{} for _ in self._members]
        truth = {}
        for item in self._items:
            _, mask, valid = read_sample(self._dataset, item)
            truth[item.name] = patch_levels(mask, valid)
            for index in self._holders[item.name]:
                levels[index][item.name] = patch_levels(self._members[index].item_map(item), valid)
        return fit_weights(levels, truth)

    def write(self, folder: Path, shares: Sequence[float]) -> tuple[float, float] | None:
        """Write the ensemble's validation maps. Returns the patch and pixel thresholds that suit them."""
        counted = {
            name: [(self._members[index], shares[index]) for index in holders if shares[index]]
            for name, holders in self._holders.items()
        }
        items = [item for item in self._items if counted[item.name]]
        if not items:
            return None
        files = tuple(each(lambda i: write_mean(i.name, counted[i.name], folder, (), spread=False), items))
        PredictionsManifest(maps=files).write(folder)
        tally = Tally()
        with open_predictions(folder) as means:
            for item in items:
                _, mask, valid = read_sample(self._dataset, item)
                tally.add(means.item_map(item), mask, valid)
        patch, pixel = tally.best_thresholds()
        PredictionsManifest(maps=files, patch_threshold=patch, pixel_threshold=pixel).write(folder)
        log.info("Thresholds tuned on %d validation images: patch %.2f, pixel %.2f", len(items), patch, pixel)
        return patch, pixel
