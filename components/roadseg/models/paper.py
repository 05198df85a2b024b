"""The three networks of the 2020 recipe (Chiappalupi, Iannucci, Lain and Piazzetta), up to their heads."""

from keras import KerasTensor, layers

from roadseg.models import encoders
from roadseg.models.layers import attention_gate

MOMENTUM = 0.99


def _conv(x: KerasTensor, width: int) -> KerasTensor:
    return layers.Conv2D(width, 3, padding="same")(x)


def _norm(x: KerasTensor) -> KerasTensor:
    return layers.BatchNormalization(momentum=MOMENTUM)(x)


def _leaky(x: KerasTensor) -> KerasTensor:
    return layers.LeakyReLU(0.1)(x)


def _up(x: KerasTensor, width: int, size: int = 3) -> KerasTensor:
    return layers.Conv2DTranspose(width, size, 2, padding="same")(x)


def _join(x: KerasTensor, skip: KerasTensor, attention: bool) -> KerasTensor:
    return layers.Concatenate()([x, attention_gate(skip, x) if attention else skip])


def _xception_block(x: KerasTensor, width: int) -> KerasTensor:
    x = _conv(x, width)
    for _ in range(2):
        y = _leaky(_norm(_conv(_norm(_leaky(x)), width)))
        x = layers.Add()([_norm(_conv(y, width)), _norm(x)])
    return _leaky(x)


def u_xception(pixels: KerasTensor, attention: bool) -> KerasTensor:
    names = [f"block{block}_sepconv2_bn" for block in (2, 3, 4, 13)]
    encoder = encoders.tap("u_xception", names, MOMENTUM)
    half, quarter, eighth, sixteenth = encoder(layers.Rescaling(1 / 255)(pixels))
    half = layers.ZeroPadding2D(((3, 0), (3, 0)))(half)
    quarter = layers.ZeroPadding2D(((1, 0), (1, 0)))(quarter)
    sixteenth = _leaky(sixteenth)
    x = _xception_block(layers.Dropout(0.5)(layers.MaxPooling2D()(sixteenth)), 512)
    for skip, width, dropout in (
        (sixteenth, 256, 0.5),
        (eighth, 128, 0.5),
        (quarter, 64, 0.1),
        (half, 32, 0.1),
    ):
        x = _xception_block(layers.Dropout(dropout)(_join(_up(x, width), skip, attention)), width)
    x = _xception_block(layers.Dropout(0.5)(_up(x, 16)), 16)
    return layers.Dropout(0.25)(x)


def _resnet_block(x: KerasTensor, width: int) -> KerasTensor:
    def unit(y: KerasTensor) -> KerasTensor:
        return _conv(_leaky(_norm(y)), width)

    return layers.Add()([unit(unit(x)), unit(x)])


def u_resnet50v2(pixels: KerasTensor, attention: bool) -> KerasTensor:
    names = ["post_bn", "conv4_block5_out", "conv3_block4_1_conv", "conv2_block3_1_conv", "conv1_conv"]
    scaled = layers.Rescaling(1 / 255)(pixels)
    x, *skips = encoders.tap("u_resnet50v2", names, MOMENTUM)(scaled)
    for skip, width in zip([*skips, _resnet_block(scaled, 16)], (256, 128, 64, 32, 16), strict=True):
        x = _resnet_block(layers.Dropout(0.2)(_join(_up(x, width), skip, attention)), width)
    return x


def unet(pixels: KerasTensor, attention: bool) -> KerasTensor:
    *skips, x = encoders.unet_levels(pixels, MOMENTUM)
    for skip, width, dropout in zip(reversed(skips), (128, 64, 32, 32), (0.2, 0.2, 0.1, 0.1), strict=True):
        x = encoders.unet_level(_join(_up(x, width, 2), skip, attention), width, dropout, MOMENTUM)
    return x
