"""The model artifact: one trained member, with all that prediction needs.

manifest.json       ModelManifest
network.keras       the network (any Keras 3 backend), from 0..255 pixels to logits
graph.xml, .bin     the same network as an OpenVINO graph, which runs on CPUs without TensorFlow
int8.xml, .bin      for a U-Xception, a quicker 8-bit copy of that graph
classifier.npz      in place of those, the arrays of a `logistic` or `forest` baseline
logs/               TensorBoard events
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt

from roadseg.artifacts.manifest import Manifest
from roadseg.artifacts.schema import LabelSchema, Thresholds
from roadseg.geo.imagery import Imagery

NETWORK = "network.keras"
GRAPH = "graph.xml"
INT8_GRAPH = "int8.xml"
CLASSIFIER = "classifier.npz"
LOGS = "logs"


class Epoch(BaseModel):
    phase: Literal["additional", "main"]
    loss: float
    learning_rate: float
    validation_iou: float | None
    """The task's own score, such as mean Dice. None if there is no validation data."""
    seconds: float
    ended_s: float = 0
    """When it ended, in seconds since 1970."""


class Architecture(BaseModel):
    """All that it takes to build the network again and to run it."""

    model_config = ConfigDict(frozen=True)

    net: str
    decoder: Literal["lean", "paper"] = "lean"
    attention: bool = False
    bands: PositiveInt = 3
    outputs: PositiveInt = 1
    head: Literal["map", "map_and_presence", "votes", "share", "quarter", "log", "xywh"] = "map"
    """The last five give a box."""
    image_size: tuple[PositiveInt, PositiveInt] | None = None
    """For a box, the width and height that whole images are resized to."""
    grey: bool = False
    scale: PositiveFloat = 1
    """Images are resized by this factor for the network."""
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"


class ModelManifest(Manifest):
    KIND = "model"
    VERSION = 3
    OPTIONAL = (f"{LOGS}/*",)

    architecture: Architecture
    member: dict[str, Any]
    """The settings that it was trained with, for people to read. No code depends on them."""
    imagery: Imagery
    labels: LabelSchema
    credits: tuple[str, ...]
    data_digest: str
    trained_on: tuple[str, ...]
    """Digests of the dataset items that the weights have seen. No score may come from these."""
    inherited: tuple[str, ...] = ()
    """The same, of the models that this one was fine-tuned from."""
    ground: str = ""
    """As WKT in degrees, the ground of all those items that were georeferenced."""
    thresholds: Thresholds
    """Tuned on validation data, and empty without any."""
    history: tuple[Epoch, ...]
    kept_epoch: int | None
    """Index in `history` of the epoch whose weights were kept."""
    steps: int | None = None
    """Training steps that ran. None for a baseline, or a model from 0.2.0."""
    planned_steps: int | None = None
    """More than `steps` only if the time limit cut the training. Stopping early by patience cuts none."""

    def time_limit_warning(self, name: str) -> str | None:
        if self.steps == self.planned_steps:
            return None
        return (
            f"The time limit let {name} run only {self.steps:,} of its {self.planned_steps:,} training "
            "steps. To train in full, raise train.minutes or set it to null."
        )
