"""The interface of a task, through which the stages train and predict any kind of labels."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol

from roadseg.arrays import Bytes, Flags, Floats
from roadseg.artifacts.dataset import Sample
from roadseg.artifacts.schema import LabelSchema, Thresholds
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
    """How labels are learnt. Its `Exporter` says what is made of the predictions.

    Importing a task loads no Keras, as steps in the light image use it too.
    """

    interpolates_targets: bool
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
