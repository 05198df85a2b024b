"""Load an encoder's starting weights into a network, and freeze those that are to stay."""

from pathlib import Path

import keras
import numpy as np
from keras import layers

from roadseg import storage
from roadseg.errors import InputError
from roadseg.models import encoders
from roadseg.models.heads import HEAD
from roadseg.models.imagenet import imagenet_file, source_of
from roadseg.settings.networks import NETWORKS, KerasWeights
from roadseg.settings.training import Member

TIMM_NAMES = {
    "kernel": "weight",
    "gamma": "weight",
    "bias": "bias",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
    "scale": "gamma",
}
# The files also hold an ImageNet classifier, which each architecture names in its own way.
TIMM_CLASSIFIERS = ("fc.", "head.", "classif.", "conv_head.", "bn2.", "classifier.")


def load_encoder_weights(network: keras.Model, member: Member) -> None:
    if member.weights == "none":
        return
    encoder = network.get_layer("encoder")
    file = imagenet_file(member.net) if member.weights == "imagenet" else member.weights
    with storage.local_copy(file) as path:
        try:
            if isinstance(NETWORKS[member.net].imagenet, KerasWeights):
                _load_keras(encoder, member.net, path)
            else:
                _load_timm(encoder, path)
        # Readers of a wrong or cut-off file raise all sorts, some with no common base.
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{member.weights} does not hold weights for {member.net} ({reason}). "
                f"Give a copy of {source_of(member.net)}."
            ) from None


def freeze_stages(network: keras.Model, member: Member) -> None:
    if member.weights == "none" or not (count := member.frozen_stages):
        return
    encoder = network.get_layer("encoder")
    # The layers that lead to each feature map. Not every encoder lists its finest map first.
    stages = sorted((keras.Model(encoder.input, output).layers for output in encoder.outputs), key=len)
    for stage in stages[:count]:
        for layer in stage:
            layer.trainable = False


def _load_keras(encoder: keras.Model, net: str, path: Path) -> None:
    # The published files match layers by their order in the whole application.
    application = encoders.keras_application(net)
    application.load_weights(path)
    for layer in encoder.layers:
        if layer.weights:
            layer.set_weights(application.get_layer(layer.name).get_weights())


def _load_timm(encoder: keras.Model, path: Path) -> None:
    from safetensors.numpy import load_file

    tensors = load_file(path)
    for layer in encoder.layers:
        for weight in layer.weights:
            value = tensors.pop(f"{layer.name}.{TIMM_NAMES[weight.name]}")
            if isinstance(layer, layers.DepthwiseConv2D) and value.ndim == 4:
                value = value.transpose(2, 3, 0, 1)
            elif value.ndim > 1:
                value = np.moveaxis(value, (0, 1), (-1, -2))  # From (out, in, ...) to (..., in, out).
            weight.assign(value)
    # A deeper network's file has every tensor of a shallower one, but is not its weights.
    spare = [name for name in tensors if not name.startswith(TIMM_CLASSIFIERS) and "num_batches" not in name]
    if spare:
        raise ValueError(f"it also has {min(spare)}")


def load_earlier_weights(network: keras.Model, earlier: keras.Model, with_head: bool) -> None:
    """Layer by layer, for as long as the two are alike. Tasks differ only in their last layers."""

    def shapes(layer: layers.Layer) -> list[tuple[int, ...]]:
        return [tuple(weight.shape) for weight in layer.weights]

    pairs = zip(
        *([layer for layer in one.layers if layer.weights] for one in (network, earlier)), strict=False
    )
    for own, other in pairs:
        is_head = own.name.startswith(HEAD) or other.name.startswith(HEAD)
        if shapes(own) != shapes(other) or (is_head and not with_head):
            break
        own.set_weights(other.get_weights())
