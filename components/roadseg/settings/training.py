"""Settings of the augment and train stages."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from roadseg.settings.networks import NETWORKS
from roadseg.settings.section import AsSize, Section
from roadseg.settings.tasks import task_reads

if TYPE_CHECKING:
    Net = str
else:
    Net = Literal[tuple(NETWORKS)]
Device = Literal["auto", "cpu", "gpu"]
NetworkSide = Annotated[int, Field(ge=32, le=2048, multiple_of=32)]
# By whether the network votes. One that gives four numbers has no decoder.
_IDLE_FOR_BOXES = {True: ("box_error",), False: ("attention",)}
INHERITED = ("net", "decoder", "attention", "grey", "scale")
"""What a member that fine-tunes an earlier model takes from it."""


class AugmentSettings(Section):
    validation_share: float = Field(0.15, ge=0, le=0.5)
    """Share of the data kept for validation. With 0, members keep their last weights."""
    folds: int = Field(1, ge=1, le=32)
    """Above 1, the data is cut into this many folds, and each member validates on its own."""
    variants: int = Field(2, ge=0, le=64)
    """Warped copies made of each training image."""
    warp: Literal["free", "paper"] = "free"
    """`free` stretches, shears and bends. `paper` is the 2020 elastic transform."""
    seed: int = Field(0, ge=0, lt=2**31)
    """Seed of the split and the warps."""


class Member(Section):
    """One model of the ensemble."""

    net: Net = "u_xception"
    """The network, or a baseline."""
    decoder: Literal["lean", "paper"] = "lean"
    """`paper` is the 2020 decoder of `u_xception`, `u_resnet50v2` and `unet`."""
    attention: bool = False
    """Put additive attention gates on the skip connections."""
    weights: str = Field("imagenet", min_length=1)
    """The encoder's starting weights: `imagenet`, `none`, or a file, which may be in a bucket.
    `unet` and the baselines have none."""
    model: str | None = None
    """A trained model, such as `RUN/members/0/model`, to use as it is in place of training."""
    seed: int = Field(0, ge=0, lt=2**31)
    """Seed of the starting weights and the sample order. Member N defaults to `train.seed` + N."""
    fold: int = Field(0, ge=0)
    """The fold that this member validates on. Member N defaults to fold N, modulo their number."""

    scale: float = Field(1, ge=0.1, le=4)
    """Images are resized by this factor for the network. 0.5 costs a quarter and sees twice as far."""
    crop_px: int = Field(320, ge=32, le=4096, multiple_of=32)
    """Side of a training sample after scaling. It shrinks to fit the largest image."""
    batch_size: int = Field(8, ge=1, le=1024)
    """Samples in a step."""
    jitter: Literal["full", "light", "paper", "none"] = "full"
    """Changes made to each sample. `full` has rotation, zoom, flips, strong colour changes and CutMix.
    `light` has zoom, flips and mild colour changes, and suits short trainings. `paper` is the 2020 set."""
    grey: bool = False
    """The network sees the mean of the colours."""
    image_size: Annotated[tuple[NetworkSide, NetworkSide], AsSize] = (224, 224)
    """For boxes: whole images are resized to this WIDTHxHEIGHT. Both are multiples of 32."""
    box_target: Literal["votes", "share", "quarter", "log", "xywh"] = "votes"
    """What a network for boxes gives: a vote from every place, or [four numbers](boxes.md#networks)."""
    box_error: Literal["squared", "absolute"] = "squared"
    """The loss on those four numbers."""

    epochs: int = Field(60, ge=1)
    """Epochs on the main data."""
    additional_epochs: int = Field(20, ge=0)
    """Epochs on the additional data, if there is any. They come first."""
    epoch_steps: int = Field(100, ge=1)
    """An epoch draws as many pixels as its images hold, but takes at least this many steps."""
    minutes: float | None = Field(None, gt=0)
    """Time limit. If the epochs would overrun it, the schedule is shortened to fit."""
    learning_rate: float = Field(1.2e-3, gt=0)
    """Adam's peak learning rate on the main data."""
    additional_learning_rate: float | None = Field(None, gt=0)
    """Peak learning rate on the additional data. Defaults to `learning_rate`."""
    encoder_rate: float = Field(0.3, ge=0, le=1)
    """The learning rate of a pretrained encoder, as a share of the decoder's."""
    frozen_stages: int = Field(0, ge=0, le=4)
    """The first stages of a pretrained encoder that stay as loaded. With `weights=none`, all learn."""
    schedule: Literal["cosine", "plateau"] = "cosine"
    """`cosine` warms up, then decays to zero. `plateau` halves the rate when the score stalls."""
    plateau_epochs: int = Field(3, ge=1)
    """Under `plateau`, the rate halves after this many epochs without gain."""
    patience: int | None = Field(None, ge=1)
    """A phase stops early after this many epochs without gain."""
    keep: Literal["best", "last"] = "best"
    """The epoch whose weights a phase ends with: the best on validation data, or the last."""

    loss: Literal["dice", "cross_entropy", "both", "focal", "dice_focal"] = "both"
    """Soft Dice over the batch, cross-entropy, their sum, focal loss, or its sum with Dice."""
    road_weight: float = Field(1, gt=0, le=1000)
    """Weight of road pixels in the loss. Background weighs 1."""
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    """Arithmetic of training. `auto` takes 16 bits where the hardware computes in them.
    `float32` also leaves out a U-Xception's 8-bit graph for prediction."""

    @classmethod
    def takes(cls, keys: dict[str, Any], setting: str) -> bool:
        """Whether a setting applies to the net that these keys name. They are not yet validated."""
        network = NETWORKS.get(str(keys.get("net", cls.model_fields["net"].default)).lower())
        return network is None or network.takes(setting)

    def ignores(self, setting: str, task: str = "roads", fine_tunes: bool = False) -> str | None:
        """The other key that keeps this member from reading a setting, if there is one."""
        if self.model:
            return None if setting == "model" else "model"
        if not task_reads(task, f"train.{setting}"):
            return "task"
        if fine_tunes:  # The earlier network is not known here, so nothing follows from this member's own.
            return "start_from" if setting in (*INHERITED, "weights") else None
        if not NETWORKS[self.net].reads(setting):
            return "net"
        if task == "boxes" and setting in _IDLE_FOR_BOXES[self.box_target == "votes"]:
            return "box_target"
        if setting in ("encoder_rate", "frozen_stages") and self.weights == "none":
            return "weights"
        return "schedule" if setting == "plateau_epochs" and self.schedule != "plateau" else None

    @property
    def weights_file(self) -> str | None:
        return None if self.weights in ("imagenet", "none") else self.weights

    @model_validator(mode="before")
    @classmethod
    def _default_weights(cls, keys: Any) -> Any:
        return (
            {"weights": "none"} | keys if isinstance(keys, dict) and not cls.takes(keys, "weights") else keys
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        takes = NETWORKS[self.net].takes
        if not takes("weights") and self.weights != "none":
            raise ValueError(f"{self.net} has no pretrained encoder. Set weights=none")
        if not takes("frozen_stages") and self.frozen_stages:
            raise ValueError(f"{self.net} has no pretrained encoder. Set frozen_stages=0")
        if not takes("decoder") and self.decoder == "paper":
            raise ValueError(f"{self.net} has no 2020 decoder. Set decoder=lean")
        if not takes("scale") and self.scale != 1:
            raise ValueError(f"{self.net} labels 16 px patches at full resolution. Set scale=1")
        return self
