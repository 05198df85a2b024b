"""The table of networks: all that is known of each, besides its layers.

It lies with the settings, which are checked against it without loading Keras. `models/encoders.py` has a
function of each encoder's name, and `models/paper.py` one for each that has the 2020 decoder.
"""

from typing import Literal, NamedTuple


class KerasWeights(NamedTuple):
    application: str
    """In `keras.applications`."""
    file: str
    md5: str


class TimmWeights(NamedTuple):
    repository: str


class NetworkSpec(NamedTuple):
    kind: Literal["encoder", "patch network", "patch classifier"] = "encoder"
    """An encoder gets a decoder. The others are baselines, which label 16 px patches at full resolution."""
    imagenet: KerasWeights | TimmWeights | None = None
    has_paper_decoder: bool = False
    int8: bool = False
    """Whether to store an 8-bit graph. ConvNeXt's loads half as fast; ResNet-18's changes maps by 3%."""

    def takes(self, setting: str) -> bool:
        """Whether one of a member's settings applies to this network."""
        return {
            "decoder": self.has_paper_decoder,
            "scale": self.kind == "encoder",
            "weights": self.imagenet is not None,
            "frozen_stages": self.imagenet is not None,
        }.get(setting, True)

    def reads(self, setting: str) -> bool:
        """Whether training this network reads one of the settings that it takes."""
        if self.kind == "patch classifier":
            return setting in ("net", "model", "seed", "fold", "road_weight") or not self.takes(setting)
        return setting != "attention" or self.kind == "encoder"


NETWORKS = {
    "u_xception": NetworkSpec(
        imagenet=KerasWeights(
            "Xception",
            "xception/xception_weights_tf_dim_ordering_tf_kernels_notop.h5",
            "b0042744bf5b25fce3cb969f33bebb97",
        ),
        has_paper_decoder=True,
        int8=True,
    ),
    "u_resnet50v2": NetworkSpec(
        imagenet=KerasWeights(
            "ResNet50V2",
            "resnet/resnet50v2_weights_tf_dim_ordering_tf_kernels_notop.h5",
            "fac2f116257151a9d068a22e544a4917",
        ),
        has_paper_decoder=True,
    ),
    "unet": NetworkSpec(has_paper_decoder=True),
    "resnet18": NetworkSpec(imagenet=TimmWeights("timm/resnet18.a1_in1k")),
    "resnet34": NetworkSpec(imagenet=TimmWeights("timm/resnet34.a1_in1k")),
    "convnext_tiny": NetworkSpec(imagenet=TimmWeights("timm/convnext_tiny.in12k_ft_in1k")),
    "mobilenet_v2": NetworkSpec(imagenet=TimmWeights("timm/mobilenetv2_100.ra_in1k")),
    "inception_resnet_v2": NetworkSpec(imagenet=TimmWeights("timm/inception_resnet_v2.tf_in1k")),
    "patch_cnn": NetworkSpec("patch network"),
    "logistic": NetworkSpec("patch classifier"),
    "forest": NetworkSpec("patch classifier"),
}
