"""The shards, as one task's training and validation samples."""

from pathlib import Path
from typing import NamedTuple

from roadseg.artifacts.dataset import Sample
from roadseg.artifacts.shards import Shard, open_versions, split_targets
from roadseg.tasks.base import Task


class Samples(NamedTuple):
    folder: Path
    bands: int
    task: Task
    upright: bool = False

    def original(self, shard: Shard) -> Sample:
        return self.task.decode(*split_targets(open_versions(self.folder, shard)[0], self.bands))
