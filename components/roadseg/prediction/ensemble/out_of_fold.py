"""Fit an ensemble on validation maps: for each item, those of the members that never trained on it."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from roadseg import storage
from roadseg.artifacts.dataset import DatasetManifest, Item, read_sample
from roadseg.artifacts.predictions import Predictions, PredictionsManifest, open_maps
from roadseg.artifacts.schema import Thresholds
from roadseg.errors import InputError
from roadseg.messages import some_of
from roadseg.prediction.ensemble.means import write_means
from roadseg.tasks.base import Task, ValidationCase

log = logging.getLogger(__name__)


class OutOfFold:
    def __init__(
        self, members: Sequence[Predictions], dataset: storage.Uri, task: Task, stack: ExitStack
    ) -> None:
        self._task = task
        items = {item.name: item for item in DatasetManifest.read(dataset).items}
        self._dataset = stack.enter_context(storage.local_copy(dataset))
        self._count = len(members)
        self._members = {
            index: stack.enter_context(open_maps(member.validation))
            for index, member in enumerate(members)
            if member.validation
        }
        self._holders: dict[str, list[int]] = {}
        for index, member in self._members.items():
            if unknown := [name for name in member.names if name not in items]:
                raise InputError(
                    f"{member.source} has maps of {some_of(unknown)}, which {dataset} lacks. "
                    "Give the dataset that these predictions were made with."
                )
            for name in member.names:
                self._holders.setdefault(name, []).append(index)
        self._items = [item for item in items.values() if item.name in self._holders]

    def weights(self) -> list[float]:
        if len(self._members) < self._count:
            log.info("Members count equally, as some trained on every image and so have no validation score")
            return []
        return self._task.member_weights(map(self._case, self._items), self._count)

    def _case(self, item: Item) -> ValidationCase:
        maps = {index: self._members[index].of_item(item) for index in self._holders[item.name]}
        return ValidationCase(item.name, read_sample(self._dataset, item), maps)

    def write(self, folder: Path, shares: Sequence[float]) -> Thresholds:
        """Write the ensemble's validation maps. Returns the thresholds that suit them, if any."""
        counted = {
            name: [(self._members[index], shares[index]) for index in holders if shares[index]]
            for name, holders in self._holders.items()
        }
        items = [item for item in self._items if counted[item.name]]
        if not items:
            return {}
        voters = {item.name: counted[item.name] for item in items}
        manifest = PredictionsManifest(**write_means(self._task, voters, folder), labels=self._task.labels)
        manifest.write(folder)
        with open_maps(folder) as means:
            thresholds = self._task.tuned(
                lambda: ((means.of_item(item), read_sample(self._dataset, item)) for item in items)
            )
        manifest.model_copy(update={"thresholds": thresholds}).write(folder)
        if tuned := ", ".join(f"{name} {value:g}" for name, value in thresholds.items() if value):
            log.info("Thresholds tuned on %d validation images: %s", len(items), tuned)
        return thresholds
