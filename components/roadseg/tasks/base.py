"""The interface of a task, through which the stages train, evaluate and export any kind of labels."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from roadseg import storage
from roadseg.arrays import Bytes, Flags, Floats
from roadseg.artifacts.dataset import Sample
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.schema import LabelSchema, Thresholds
from roadseg.data.labels.reading import Labels
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.settings.training import Member

if TYPE_CHECKING:
    import keras


class Metric(Protocol):
    """Pools any number of maps against their labels."""

    def add(self, probabilities: Bytes, truth: Bytes, valid: Flags | None = None) -> None: ...

    def best_thresholds(self) -> Thresholds: ...

    def best_iou(self) -> float:
        """The score by which training chooses an epoch, and stops."""


class ValidationCase(NamedTuple):
    name: str
    sample: Sample
    maps: Mapping[int, Bytes]
    """The image's map from each member that never trained on it, by the member's index."""


class Task(ABC):
    """Importing a task loads no Keras, as steps in the light image use it too."""

    blends_targets: bool
    """Whether warps and resizing may interpolate the targets. Class ids take the nearest pixel instead."""
    default_thresholds: Thresholds

    def __init__(self, labels: LabelSchema) -> None:
        self.labels = labels

    @property
    def outputs(self) -> int:
        """The channels of the network's head, and so of its maps."""
        return len(self.labels.classes)

    @abstractmethod
    def encode(self, sample: Sample) -> Bytes:
        """The targets that shards store and the loss takes: height x width x any number of channels."""

    @abstractmethod
    def decode(self, image: Bytes, targets: Bytes) -> Sample:
        """The reverse of `encode`."""

    @abstractmethod
    def loss(self, member: Member) -> "keras.losses.Loss":
        """A loss that takes the encoded targets and the network's logits."""

    @abstractmethod
    def activate(self, logits: Floats) -> Floats:
        """Probabilities, with the channels on the last axis."""

    @abstractmethod
    def metric(self) -> Metric: ...

    @abstractmethod
    def patch_targets(self, sample: Sample) -> tuple[Flags, Flags]:
        """The patch classifiers' targets: which patches are labelled, and which are positive."""

    @abstractmethod
    def member_weights(self, cases: Iterable[ValidationCase], member_count: int) -> list[float]: ...

    @abstractmethod
    def given_thresholds(self, settings: ExportSettings) -> Thresholds: ...

    @abstractmethod
    def as_exported(self, predictions: Predictions, settings: ExportSettings) -> Predictions:
        """The predictions with final thresholds and post-processing, as the methods below expect them."""

    @abstractmethod
    def evaluate(
        self, predictions: Predictions, labels: Labels, source: str, graph: GraphSettings | None, subset: bool
    ) -> dict[str, float]: ...

    @abstractmethod
    def export(
        self,
        predictions: Predictions,
        out: storage.Uri,
        format: str,
        settings: ExportSettings,
        graph: GraphSettings,
    ) -> None: ...

    @abstractmethod
    def write_run_files(self, predictions: Predictions, folder: Path, settings: ExportSettings) -> None:
        """Write the task's files for a RUN, such as submission.csv, beside a set of predictions."""

    @abstractmethod
    def write_region_files(self, predictions: Predictions, folder: Path, graph: GraphSettings) -> None:
        """Write the task's files for a mapped region, such as the road graph, beside its predictions."""

    @abstractmethod
    def check_run_files(self, settings: ExportSettings, test_images: str) -> None:
        """Refuse before training what `write_run_files` would refuse after it."""
