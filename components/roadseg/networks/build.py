"""Build a member's network: from 0..255 pixels, with sides that divide by 32, to logits of that size."""

import keras
import numpy as np
from keras import layers

from roadseg.networks.encoders import ENCODERS
from roadseg.networks.lean import lean_decoder
from roadseg.networks.paper import PAPER_NETWORKS
from roadseg.networks.patch_cnn import patch_cnn
from roadseg.settings.training import Member


def build_network(member: Member, bands: int = 3, policy: str = "float32") -> keras.Model:
    # Keras applications take their precision only from this process-wide setting.
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        return _build(member, bands)
    finally:
        keras.config.set_dtype_policy(before)


def _build(member: Member, bands: int) -> keras.Model:
    pixels = keras.Input((None, None, bands), name="pixels")
    rgb = pixels if bands == 3 else _mix_to_rgb(pixels, bands)
    if member.net == "patch_cnn":
        logits = patch_cnn(rgb)
    elif member.decoder == "paper":
        logits = PAPER_NETWORKS[member.net](rgb, member.attention)
    else:
        logits = lean_decoder(ENCODERS[member.net](rgb), member.attention)
    return keras.Model(pixels, logits, name=member.net)


def _mix_to_rgb(pixels: keras.KerasTensor, bands: int) -> keras.KerasTensor:
    """A learnt mix that starts as the first three bands, so that pretrained encoders fit any imagery."""
    mix = layers.Conv2D(3, 1, use_bias=False)
    rgb = mix(pixels)
    start = np.zeros((1, 1, bands, 3), np.float32)
    start[0, 0, np.arange(3) % bands, np.arange(3)] = 1
    mix.set_weights([start])
    return rgb
