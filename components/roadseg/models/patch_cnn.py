"""A baseline that labels each 16x16 patch from the 24x24 pixels around it."""

from keras import KerasTensor, layers

from roadseg.models.layers import batch_norm


def patch_cnn(pixels: KerasTensor) -> KerasTensor:
    """One vector of features for each patch."""
    # Unpadded layers with a total stride of 16 and a field of 24 px: all patches in one pass.
    x = layers.ZeroPadding2D(4)(layers.Rescaling(1 / 127.5, -1)(pixels))
    for width, size in ((32, 3), (64, 4)):
        x = layers.ReLU()(batch_norm()(layers.Conv2D(width, size, use_bias=False)(x)))
        x = layers.MaxPooling2D()(x)
    x = layers.ReLU()(batch_norm()(layers.Conv2D(128, 4, 4, use_bias=False)(x)))
    return layers.Dropout(0.2)(x)
