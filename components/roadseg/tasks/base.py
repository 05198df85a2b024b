"""The interface of a task, through which the stages train and predict any kind of labels."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from roadseg.arrays import Bytes, Flags, Floats
from roadseg.artifacts.dataset import Sample
from roadseg.artifacts.maps import as_map
from roadseg.artifacts.model import Architecture
from roadseg.artifacts.schema import LabelSchema, Thresholds
from roadseg.errors import InputError
from roadseg.models.predictor import Logits, Predictor
from roadseg.roads.member_weights import weights_for_errors
from roadseg.settings.training import Member

if TYPE_CHECKING:
    import keras


class Metric(Protocol):
    """Pools any number of predictions, in their stored form, against their labels."""

    def add(self, predicted: Any, truth: Bytes, valid: Flags | None = None, /) -> object: ...

    def best_thresholds(self) -> Thresholds: ...

    def best_iou(self) -> float:
        """The score by which training chooses an epoch, and stops."""


class ValidationCase(NamedTuple):
    name: str
    sample: Sample
    maps: Mapping[int, np.ndarray]
    """The image's prediction from each member that never trained on it, by the member's index."""


Cases = Callable[[], Iterable[tuple[np.ndarray, Sample]]]
"""Reads predictions beside their samples anew for each pass, as they may not fit in memory."""


class Task(ABC):
    """How labels are learnt. Its `Exporter` says what is made of the predictions.

    Importing a task loads no Keras, as steps in the light image use it too.
    """

    predicts: ClassVar[Literal["maps", "boxes"]] = "maps"
    """This chooses how samples are cut from the images, and how predictions are stored and averaged."""
    score_name: ClassVar[str]
    interpolates_targets: ClassVar[bool] = False
    """Whether warps and resizing may interpolate the targets. Class ids take the nearest pixel instead."""

    def __init__(self, labels: LabelSchema) -> None:
        self.labels = labels

    @property
    def channels(self) -> int:
        """Of its maps."""
        return len(self.labels.classes)

    @property
    def default_thresholds(self) -> Thresholds:
        return {}

    def head(self, member: Member) -> dict[str, Any]:
        """The fields of the member's `Architecture` that follow from the task."""
        return {"outputs": self.channels}

    @abstractmethod
    def encode(self, sample: Sample) -> Bytes:
        """The targets that shards store: height x width x any number of channels."""

    @abstractmethod
    def decode(self, image: Bytes, targets: Bytes) -> Sample:
        """The reverse of `encode`."""

    @abstractmethod
    def loss(self, member: Member) -> "keras.losses.Loss":
        """A loss that takes a batch's targets and the network's logits."""

    @abstractmethod
    def predictor(self, logits_of: Logits, architecture: Architecture) -> Predictor: ...

    def activate(self, logits: Any, architecture: Architecture, ops: Any) -> Any:
        """Each class's probabilities, in an exported graph. `ops` is `keras.ops`."""
        return ops.sigmoid(logits[..., : len(self.labels.classes)])

    def stored(self, predicted: Floats) -> np.ndarray:
        """One image's prediction in the form that artifacts hold and metrics take."""
        return as_map(predicted)

    @abstractmethod
    def metric(self) -> Metric: ...

    def tuned(self, cases: Cases) -> Thresholds:
        """The decision rule that suits an ensemble's validation predictions."""
        metric = self.metric()
        for predicted, (_, truth, valid) in cases():
            metric.add(predicted, truth, valid)
        return metric.best_thresholds()

    def member_weights(self, cases: Iterable[ValidationCase], member_count: int) -> list[float]:
        metrics = [self.metric() for _ in range(member_count)]
        for _, (_, truth, valid), predictions in cases:
            for member, predicted in predictions.items():
                metrics[member].add(predicted, truth, valid)
        return self._weights_for(np.array([metric.best_iou() for metric in metrics]))

    def patch_targets(self, sample: Sample) -> tuple[Flags, Flags]:
        """The patch classifiers' targets: which patches are labelled, and which are positive."""
        raise InputError("The patch baselines are for roads. Choose a network, such as resnet18.")

    def _weights_for(self, scores: np.ndarray) -> list[float]:
        return weights_for_errors(np.maximum(1 - scores, 1e-6))
