"""Fetch an encoder's starting weights and load them into a network."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import keras
import numpy as np
from keras import layers

from roadseg import storage
from roadseg.errors import InputError
from roadseg.networks import encoders
from roadseg.settings.training import Member

KERAS_SITE = "https://storage.googleapis.com/tensorflow/keras-applications"
# Keras's own files, with their MD5.
KERAS_FILES = {
    "u_xception": (
        "xception/xception_weights_tf_dim_ordering_tf_kernels_notop.h5",
        "b0042744bf5b25fce3cb969f33bebb97",
    ),
    "u_resnet50v2": (
        "resnet/resnet50v2_weights_tf_dim_ordering_tf_kernels_notop.h5",
        "fac2f116257151a9d068a22e544a4917",
    ),
}
APPLICATIONS = {"u_xception": encoders.xception_application, "u_resnet50v2": encoders.resnet50v2_application}
TIMM_REPOSITORIES = {
    "resnet18": "timm/resnet18.a1_in1k",
    "resnet34": "timm/resnet34.a1_in1k",
    "convnext_tiny": "timm/convnext_tiny.in12k_ft_in1k",
}
TIMM_NAMES = {
    "kernel": "weight",
    "gamma": "weight",
    "bias": "bias",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
    "scale": "gamma",
}


def load_encoder_weights(network: keras.Model, member: Member) -> None:
    if member.weights == "none":
        return
    encoder = network.get_layer("encoder")
    with _weights_file(member) as path:
        try:
            if member.net in APPLICATIONS:
                _load_keras(encoder, member.net, path)
            else:
                _load_timm(encoder, path)
        # Readers of a wrong or cut-off file raise all sorts, some with no common base.
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{member.weights} does not hold weights for {member.net} ({reason}). "
                f"Give a copy of {_source(member.net)}."
            ) from None


def _source(net: str) -> str:
    if net in KERAS_FILES:
        return f"{KERAS_SITE}/{KERAS_FILES[net][0]}"
    return f"https://huggingface.co/{TIMM_REPOSITORIES[net]}/resolve/main/model.safetensors"


@contextmanager
def _weights_file(member: Member) -> Iterator[Path]:
    if member.weights != "imagenet":
        with storage.local_copy(member.weights) as path:
            yield path
        return
    try:
        path = _download(member.net)
    except Exception as error:  # keras.utils.get_file raises a bare Exception.
        raise InputError(
            f"Cannot download ImageNet weights for {member.net} ({error}). Fetch {_source(member.net)} on "
            "a connected machine and set train.weights to that file, or set train.weights=none to train "
            "without them."
        ) from None
    yield path


def _download(net: str) -> Path:
    from filelock import FileLock

    if net in KERAS_FILES:
        name, md5 = KERAS_FILES[net]
        # Members start together, and get_file writes straight into its cache.
        home = Path(os.environ.get("KERAS_HOME", "~/.keras")).expanduser()
        with FileLock(home / "roadseg.lock"):
            return Path(
                keras.utils.get_file(
                    Path(name).name, _source(net), file_hash=md5, cache_dir=home, cache_subdir="models"
                )
            )

    import huggingface_hub

    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    repository = TIMM_REPOSITORIES[net]
    cached = huggingface_hub.try_to_load_from_cache(repository, "model.safetensors")
    return Path(
        cached
        if isinstance(cached, str)
        else huggingface_hub.hf_hub_download(repository, "model.safetensors")
    )


def _load_keras(encoder: keras.Model, net: str, path: Path) -> None:
    # The published files match layers by their order in the whole application.
    application = APPLICATIONS[net]()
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
                value = np.moveaxis(
                    value, (0, 1), (-1, -2)
                )  # PyTorch has (out, in, ...), Keras (..., in, out).
            weight.assign(value)
    # A deeper network's file has every tensor of a shallower one, but is not its weights.
    if spare := [
        name for name in tensors if not name.startswith(("fc.", "head.")) and "num_batches" not in name
    ]:
        raise ValueError(f"it also has {min(spare)}")
