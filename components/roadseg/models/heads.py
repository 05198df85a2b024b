"""The last layers of a network. Their outputs are float32 under any policy, as losses sum them."""

from keras import KerasTensor, initializers, layers

PRESENCE_CELL_PX = 32
HEAD = "head"
"""The layers whose weights depend on the labels have names that start so."""


def map_head(
    features: KerasTensor, outputs: int, stride: int, interpolation: str = "bilinear"
) -> KerasTensor:
    """Logits at the input's size, from features at that stride."""
    logits = layers.Conv2D(outputs, 1, dtype="float32", name=f"{HEAD}_{interpolation}")(features)
    if stride == 1:
        return logits
    return layers.UpSampling2D(stride, interpolation=interpolation, dtype="float32")(logits)


def map_and_presence_head(features: KerasTensor, outputs: int, stride: int) -> KerasTensor:
    """A map for each class, then a coarse one whose highest value says whether an image holds the class."""
    cells = layers.AveragePooling2D(PRESENCE_CELL_PX // stride)(features)
    presence = map_head(cells, outputs // 2, PRESENCE_CELL_PX, "nearest")
    return layers.Concatenate(dtype="float32")([map_head(features, outputs // 2, stride), presence])


def four_numbers_head(deepest: KerasTensor, start: list[float]) -> KerasTensor:
    """Flattened, as pooling would forget where the object is. Training begins from the `start` values."""
    flat = layers.Flatten()(layers.Conv2D(128, 1, activation="relu")(deepest))
    return layers.Dense(
        4,
        kernel_initializer="zeros",
        bias_initializer=initializers.Constant(start),
        dtype="float32",
        name=HEAD,
    )(flat)
