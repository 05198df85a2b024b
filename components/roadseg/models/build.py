"""Build a network: from 0..255 pixels, with sides that divide by 32, to logits of that size or a box."""

import keras
import numpy as np
from keras import layers

from roadseg.artifacts.model import Architecture
from roadseg.models import encoders, heads, paper
from roadseg.models.box_targets import encode_boxes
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
    width, height = architecture.image_size or (None, None)
    pixels = keras.Input((height, width, bands), name="pixels")
    rgb = pixels if bands == 3 else _mix_to_rgb(pixels, bands)
    if architecture.grey:
        rgb = keras.ops.repeat(keras.ops.mean(rgb, axis=-1, keepdims=True), 3, axis=-1)
    head = heads.map_and_presence_head if architecture.head == "map_and_presence" else heads.map_head
    if NETWORKS[net].kind == "patch network":
        logits = heads.map_head(patch_cnn(rgb), architecture.outputs, PATCH_PX, "nearest")
    elif architecture.decoder == "paper":
        logits = head(getattr(paper, net)(rgb, attention), architecture.outputs, 1)
    elif not architecture.image_size:
        logits = head(lean_decoder(getattr(encoders, net)(rgb), attention), architecture.outputs, 4)
    elif architecture.head == "votes":
        # Votes are averaged, so the costliest level of the decoder would add nothing.
        logits = head(lean_decoder(getattr(encoders, net)(rgb)[1:], attention), architecture.outputs, 1)
    else:
        centred = encode_boxes(np.array([0.2, 0.2, 0.8, 0.8]), architecture.head, architecture.image_size)
        logits = heads.four_numbers_head(getattr(encoders, net)(rgb)[-1], centred.tolist())
    return keras.Model(pixels, logits, name=net)


def _mix_to_rgb(pixels: keras.KerasTensor, bands: int) -> keras.KerasTensor:
    """A learnt mix that starts as the first three bands, so that pretrained encoders fit any imagery."""
    mix = layers.Conv2D(3, 1, use_bias=False)
    rgb = mix(pixels)
    start = np.zeros((1, 1, bands, 3), np.float32)
    start[0, 0, np.arange(3) % bands, np.arange(3)] = 1
    mix.set_weights([start])
    return rgb
