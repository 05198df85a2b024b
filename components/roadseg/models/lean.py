"""The lean decoder: lateral 1x1 convolutions, addition, and one 3x3 convolution a level."""

from keras import KerasTensor, layers

from roadseg.models.layers import attention_gate, batch_norm

WIDTHS = (48, 64, 128, 128)  # At 1/4, 1/8, 1/16 and 1/32 of the input's size.


def _conv(x: KerasTensor, width: int, size: int) -> KerasTensor:
    return batch_norm()(layers.Conv2D(width, size, padding="same", use_bias=False)(x))


def lean_decoder(features: list[KerasTensor], attention: bool) -> KerasTensor:
    """It stops at the size of the finest feature map, as larger maps are what costs most."""
    x = layers.ReLU()(_conv(features[-1], WIDTHS[len(features) - 1], 1))
    for skip, width in reversed(list(zip(features[:-1], WIDTHS, strict=False))):
        x = layers.UpSampling2D(interpolation="bilinear")(x)
        if attention:
            skip = attention_gate(skip, x)
        x = layers.ReLU()(layers.Add()([x, _conv(skip, x.shape[-1], 1)]))
        x = layers.ReLU()(_conv(x, width, 3))
    return x
