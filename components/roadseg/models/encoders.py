"""Encoders: each maps 0..255 RGB to feature maps, finest first, at half the size each.

There is one function for each encoder in the table of networks, under that name, and its first map is at a
quarter of the input's size. Layers carry the names that their published weights use.
"""

import re
from collections.abc import Callable
from functools import partial

import keras
from keras import KerasTensor, layers

from roadseg.models import inception_resnet
from roadseg.models.layers import BATCH_NORM_MOMENTUM, LayerScale, batch_norm
from roadseg.settings.networks import NETWORKS, KerasWeights

IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_STD = (58.395, 57.12, 57.375)


def keras_application(net: str) -> keras.Model:
    weights = NETWORKS[net].imagenet
    assert isinstance(weights, KerasWeights)
    application = getattr(keras.applications, weights.application)(include_top=False, weights=None)
    # Keras numbers unnamed layers by a process-wide counter, but two copies must agree on names.
    for index, layer in enumerate(application.layers):
        if layer.weights and re.fullmatch(r"(conv2d|batch_normalization)(_\d+)?", layer.name):
            layer.name = f"shortcut{index}"
    return application


def tap(net: str, names: list[str], momentum: float) -> keras.Model:
    """The part of a network's Keras application that ends in the named layers."""
    application = keras_application(net)
    for layer in application.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = momentum
    return keras.Model(application.input, [application.get_layer(n).output for n in names], name="encoder")


def u_xception(pixels: KerasTensor) -> list[KerasTensor]:
    names = [f"block{block}_sepconv2_bn" for block in (3, 4, 13)]
    # The first two convolutions are unpadded; this margin keeps every map at an exact fraction.
    x = layers.ZeroPadding2D(3)(layers.Rescaling(1 / 127.5, -1)(pixels))
    return list(tap("u_xception", names, BATCH_NORM_MOMENTUM)(x))


def u_resnet50v2(pixels: KerasTensor) -> list[KerasTensor]:
    names = ["conv2_block3_preact_relu", "conv3_block4_preact_relu", "conv4_block6_preact_relu", "post_relu"]
    x = layers.Rescaling(1 / 127.5, -1)(pixels)
    return list(tap("u_resnet50v2", names, BATCH_NORM_MOMENTUM)(x))


def unet_level(x: KerasTensor, width: int, dropout: float, momentum: float) -> KerasTensor:
    conv = partial(layers.Conv2D, width, 3, padding="same", activation="elu", kernel_initializer="he_normal")
    x = layers.Dropout(dropout)(layers.BatchNormalization(momentum=momentum)(conv()(x)))
    return layers.BatchNormalization(momentum=momentum)(conv()(x))


def unet_levels(pixels: KerasTensor, momentum: float) -> list[KerasTensor]:
    features = [unet_level(layers.Rescaling(1 / 255)(pixels), 16, 0.1, momentum)]
    for width, dropout in ((32, 0.1), (64, 0.2), (128, 0.2), (256, 0.3)):
        features.append(unet_level(layers.MaxPooling2D()(features[-1]), width, dropout, momentum))
    return features


def unet(pixels: KerasTensor) -> list[KerasTensor]:
    return unet_levels(pixels, BATCH_NORM_MOMENTUM)[2:]


def resnet18(pixels: KerasTensor) -> list[KerasTensor]:
    return _timm_encoder(partial(_resnet, (2, 2, 2, 2)), pixels)


def resnet34(pixels: KerasTensor) -> list[KerasTensor]:
    return _timm_encoder(partial(_resnet, (3, 4, 6, 3)), pixels)


def convnext_tiny(pixels: KerasTensor) -> list[KerasTensor]:
    return _timm_encoder(partial(_convnext, (96, 192, 384, 768), (3, 3, 9, 3)), pixels)


def mobilenet_v2(pixels: KerasTensor) -> list[KerasTensor]:
    return _timm_encoder(_mobilenet, pixels)


def inception_resnet_v2(pixels: KerasTensor) -> list[KerasTensor]:
    return _timm_encoder(inception_resnet.feature_maps, pixels, means=(127.5,) * 3, stds=(127.5,) * 3)


def _timm_encoder(
    body: Callable[[KerasTensor], list[KerasTensor]],
    pixels: KerasTensor,
    means: tuple[float, ...] = IMAGENET_MEAN,
    stds: tuple[float, ...] = IMAGENET_STD,
) -> list[KerasTensor]:
    scale = [1 / std for std in stds]
    offset = [-mean / std for mean, std in zip(means, stds, strict=True)]
    standardised = keras.Input((None, None, 3))
    encoder = keras.Model(standardised, body(standardised), name="encoder")
    return list(encoder(layers.Rescaling(scale, offset)(pixels)))


def _conv_bn(x: KerasTensor, width: int, size: int, stride: int, conv: str, norm: str) -> KerasTensor:
    # PyTorch pads both sides alike; Keras's "same" does so only at stride 1.
    if stride > 1 and size > 1:
        x = layers.ZeroPadding2D(size // 2)(x)
    padding = "same" if stride == 1 else "valid"
    return batch_norm(norm)(layers.Conv2D(width, size, stride, padding, use_bias=False, name=conv)(x))


def _resnet(depths: tuple[int, ...], x: KerasTensor) -> list[KerasTensor]:
    x = layers.ReLU()(_conv_bn(x, 64, 7, 2, "conv1", "bn1"))
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))
    features = []
    for stage, depth in enumerate(depths):
        width = 64 * 2**stage
        for block in range(depth):
            name = f"layer{stage + 1}.{block}"
            stride = 2 if stage and not block else 1
            y = layers.ReLU()(_conv_bn(x, width, 3, stride, f"{name}.conv1", f"{name}.bn1"))
            y = _conv_bn(y, width, 3, 1, f"{name}.conv2", f"{name}.bn2")
            if stride > 1:
                x = _conv_bn(x, width, 1, stride, f"{name}.downsample.0", f"{name}.downsample.1")
            x = layers.ReLU()(layers.Add()([x, y]))
        features.append(x)
    return features


def _convnext(widths: tuple[int, ...], depths: tuple[int, ...], x: KerasTensor) -> list[KerasTensor]:
    norm = partial(layers.LayerNormalization, epsilon=1e-6)
    x = norm(name="stem.1")(layers.Conv2D(widths[0], 4, 4, name="stem.0")(x))
    features = []
    for stage, (width, depth) in enumerate(zip(widths, depths, strict=True)):
        if stage:
            x = norm(name=f"stages.{stage}.downsample.0")(x)
            x = layers.Conv2D(width, 2, 2, name=f"stages.{stage}.downsample.1")(x)
        for block in range(depth):
            name = f"stages.{stage}.blocks.{block}"
            y = layers.DepthwiseConv2D(7, padding="same", name=f"{name}.conv_dw")(x)
            y = norm(name=f"{name}.norm")(y)
            y = layers.Dense(4 * width, activation="gelu", name=f"{name}.mlp.fc1")(y)
            y = layers.Dense(width, name=f"{name}.mlp.fc2")(y)
            x = layers.Add()([x, LayerScale(name=name)(y)])
        features.append(x)
    return features


def _mobilenet(x: KerasTensor) -> list[KerasTensor]:
    """It ends before the 1280-channel convolution, which belongs to ImageNet's classifier."""
    x = layers.ReLU(6)(_conv_bn(x, 32, 3, 2, "conv_stem", "bn1"))
    x = _depthwise_bn_relu(x, 1, "blocks.0.0.conv_dw", "blocks.0.0.bn1")
    x = _conv_bn(x, 16, 1, 1, "blocks.0.0.conv_pw", "blocks.0.0.bn2")
    groups = ((24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
    features = []
    for group, (width, depth, stride) in enumerate(groups, 1):
        for block in range(depth):
            name = f"blocks.{group}.{block}"
            y = layers.ReLU(6)(_conv_bn(x, 6 * x.shape[-1], 1, 1, f"{name}.conv_pw", f"{name}.bn1"))
            y = _depthwise_bn_relu(y, 1 if block else stride, f"{name}.conv_dw", f"{name}.bn2")
            y = _conv_bn(y, width, 1, 1, f"{name}.conv_pwl", f"{name}.bn3")
            x = layers.Add()([x, y]) if block else y
        if group in (1, 2, 4, 6):  # These are the last groups of each size.
            features.append(x)
    return features


def _depthwise_bn_relu(x: KerasTensor, stride: int, conv: str, norm: str) -> KerasTensor:
    if stride > 1:
        x = layers.ZeroPadding2D(1)(x)
    x = layers.DepthwiseConv2D(3, stride, "same" if stride == 1 else "valid", use_bias=False, name=conv)(x)
    return layers.ReLU(6)(batch_norm(norm)(x))
