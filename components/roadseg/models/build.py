"""Build a network: from 0..255 pixels, with sides that divide by 32, to logits of that size."""

import keras
import numpy as np
from keras import layers

from roadseg.artifacts.model import Architecture
from roadseg.models import encoders, paper
from roadseg.models.lean import lean_decoder
from roadseg.models.patch_classifier import PATCH_PX
from roadseg.models.patch_cnn import patch_cnn
from roadseg.settings.networks import NETWORKS


def build_network(architecture: Architecture, policy: str = "float32") -> keras.Model:
    # Keras applications take their precision only from this process-wide setting.
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        return _build(architecture)
    finally:
        keras.config.set_dtype_policy(before)


def _build(architecture: Architecture) -> keras.Model:
    net, bands, attention = architecture.net, architecture.bands, architecture.attention
    pixels = keras.Input((None, None, bands), name="pixels")
    rgb = pixels if bands == 3 else _mix_to_rgb(pixels, bands)
    if NETWORKS[net].kind == "patch network":
        logits = _head(patch_cnn(rgb), architecture.outputs, PATCH_PX, "nearest")
    elif architecture.decoder == "paper":
        logits = _head(getattr(paper, net)(rgb, attention), architecture.outputs)
    else:
        logits = _head(lean_decoder(getattr(encoders, net)(rgb), attention), architecture.outputs, 4)
    return keras.Model(pixels, logits, name=net)


def _head(
    features: keras.KerasTensor, outputs: int, stride: int = 1, interpolation: str = "bilinear"
) -> keras.KerasTensor:
    """Logits at the input's size. They are float32 under any policy, as the loss sums them over a batch."""
    logits = layers.Conv2D(outputs, 1, dtype="float32")(features)
    if stride == 1:
        return logits
    return layers.UpSampling2D(stride, interpolation=interpolation, dtype="float32")(logits)


def _mix_to_rgb(pixels: keras.KerasTensor, bands: int) -> keras.KerasTensor:
    """A learnt mix that starts as the first three bands, so that pretrained encoders fit any imagery."""
    mix = layers.Conv2D(3, 1, use_bias=False)
    rgb = mix(pixels)
    start = np.zeros((1, 1, bands, 3), np.float32)
    start[0, 0, np.arange(3) % bands, np.arange(3)] = 1
    mix.set_weights([start])
    return rgb
