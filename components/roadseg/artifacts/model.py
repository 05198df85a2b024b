"""The model artifact: one trained member, with all that prediction needs.

manifest.json       ModelManifest
network.keras       the network (any Keras 3 backend), from 0..255 pixels to logits
graph.xml, .bin     the same network as an OpenVINO graph, which runs on CPUs without TensorFlow
int8.xml, .bin      for a U-Xception, a quicker 8-bit copy of that graph
classifier.npz      in place of those, the arrays of a `logistic` or `forest` baseline
logs/               TensorBoard events
"""

from typing import Literal

from pydantic import BaseModel

from roadseg.artifacts.imagery import Imagery
from roadseg.artifacts.manifest import Manifest
from roadseg.settings.training import Member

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
    """None if there is no validation data."""
    seconds: float
    ended_s: float = 0
    """When it ended, in seconds since 1970."""


class ModelManifest(Manifest):
    KIND = "model"
    VERSION = 2
    OLDER = (1,)
    OPTIONAL = (f"{LOGS}/*",)

    member: Member
    imagery: Imagery
    credits: tuple[str, ...]
    data_digest: str
    trained_on: tuple[str, ...]
    """Digests of the dataset items that the weights have seen. No score may come from these."""
    patch_threshold: float | None
    pixel_threshold: float | None
    """Both are tuned on validation data, and None without any."""
    history: tuple[Epoch, ...]
    kept_epoch: int | None
    """Index in `history` of the epoch whose weights were kept."""
