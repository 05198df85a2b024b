"""The layers of InceptionResNetV2 (Szegedy et al. 2017), under the names of timm's weights.

The published network leaves some 3x3 convolutions and its max pools unpadded, so its maps are not exact
fractions of the input, and the last one starts 37 px inside the image. Here each of them is padded by one
on every side. Cell i of a map at 1/n is then centred on pixel n * i, as in the ResNets, and the weights
still fit. Padding the image instead would double the work on a small one.
"""

from keras import KerasTensor, layers

from roadseg.models.layers import BATCH_NORM_MOMENTUM

# A branch lists the width and the kernel size of each of its convolutions.
Branch = list[tuple[int, int | tuple[int, int]]]

_MIXED: list[Branch] = [[(96, 1)], [(48, 1), (64, 5)], [(64, 1), (96, 3), (96, 3)]]
_BLOCK_A: list[Branch] = [[(32, 1)], [(32, 1), (32, 3)], [(32, 1), (48, 3), (64, 3)]]
_BLOCK_B: list[Branch] = [[(192, 1)], [(128, 1), (160, (1, 7)), (192, (7, 1))]]
_BLOCK_C: list[Branch] = [[(192, 1)], [(192, 1), (224, (1, 3)), (256, (3, 1))]]
_REDUCTION_A: list[Branch] = [[(384, 3)], [(256, 1), (256, 3), (384, 3)]]
_REDUCTION_B: list[Branch] = [[(256, 1), (384, 3)], [(256, 1), (288, 3)], [(256, 1), (288, 3), (320, 3)]]


def feature_maps(x: KerasTensor) -> list[KerasTensor]:
    """From pixels in -1..1 to the maps at 1/4, 1/8, 1/16 and 1/32 of their size."""
    x = _conv(x, 32, 3, "conv2d_1a", stride=2)
    x = _conv(_conv(x, 32, 3, "conv2d_2a"), 64, 3, "conv2d_2b")
    x = quarter = _conv(_conv(_max_pool(x), 80, 1, "conv2d_3b"), 192, 3, "conv2d_4a")

    x = _max_pool(x)
    smoothed = _conv(layers.AveragePooling2D(3, 1, "same")(x), 64, 1, "mixed_5b.branch3.1")
    x = layers.Concatenate()([*_branches(x, _MIXED, "mixed_5b"), smoothed])
    x = eighth = _repeat(x, _BLOCK_A, 10, 0.17, "repeat")

    x = sixteenth = _repeat(_reduce(x, _REDUCTION_A, "mixed_6a"), _BLOCK_B, 20, 0.1, "repeat_1")

    x = _repeat(_reduce(x, _REDUCTION_B, "mixed_7a"), _BLOCK_C, 9, 0.2, "repeat_2")
    x = _conv(_residual(x, _BLOCK_C, 1.0, "block8"), 1536, 1, "conv2d_7b")
    return [quarter, eighth, sixteenth, x]


def _conv(x: KerasTensor, width: int, size: int | tuple[int, int], name: str, stride: int = 1) -> KerasTensor:
    # At stride 2, Keras's "same" would pad only the far sides. Every such kernel here is 3x3.
    if stride > 1:
        x = layers.ZeroPadding2D(1)(x)
    padding = "same" if stride == 1 else "valid"
    x = layers.Conv2D(width, size, stride, padding, use_bias=False, name=f"{name}.conv")(x)
    x = layers.BatchNormalization(momentum=BATCH_NORM_MOMENTUM, epsilon=1e-3, name=f"{name}.bn")(x)
    return layers.ReLU()(x)


def _max_pool(x: KerasTensor) -> KerasTensor:
    # Every pooled map comes from a ReLU, so the zeros never exceed a real value.
    return layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))


def _branches(x: KerasTensor, branches: list[Branch], name: str, last_stride: int = 1) -> list[KerasTensor]:
    ends = []
    for index, branch in enumerate(branches):
        y = x
        for step, (width, size) in enumerate(branch):
            suffix = f".{step}" if len(branch) > 1 else ""
            stride = last_stride if step == len(branch) - 1 else 1
            y = _conv(y, width, size, f"{name}.branch{index}{suffix}", stride)
        ends.append(y)
    return ends


def _reduce(x: KerasTensor, branches: list[Branch], name: str) -> KerasTensor:
    return layers.Concatenate()([*_branches(x, branches, name, last_stride=2), _max_pool(x)])


def _residual(x: KerasTensor, branches: list[Branch], factor: float, name: str) -> KerasTensor:
    y = layers.Conv2D(x.shape[-1], 1, name=f"{name}.conv2d")(
        layers.Concatenate()(_branches(x, branches, name))
    )
    return layers.Add()([x, layers.Rescaling(factor)(y)])


def _repeat(x: KerasTensor, branches: list[Branch], count: int, factor: float, name: str) -> KerasTensor:
    for block in range(count):
        x = layers.ReLU()(_residual(x, branches, factor, f"{name}.{block}"))
    return x
