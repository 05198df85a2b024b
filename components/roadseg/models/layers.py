"""Small layers that several networks share."""

from typing import Any

import keras
from keras import KerasTensor, layers

# Keras's 0.99 leaves the running statistics far behind the weights in short trainings.
BATCH_NORM_MOMENTUM = 0.9


def batch_norm(name: str | None = None) -> layers.Layer:
    return layers.BatchNormalization(momentum=BATCH_NORM_MOMENTUM, epsilon=1e-5, name=name)


@keras.saving.register_keras_serializable("roadseg")
class LayerScale(layers.Layer):
    """A learnt factor for each channel."""

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.scale = self.add_weight((input_shape[-1],), keras.initializers.Constant(1e-6), name="scale")

    def call(self, x: Any) -> Any:
        return x * self.scale


def attention_gate(skip: KerasTensor, gate: KerasTensor) -> KerasTensor:
    """Oktay et al. 2018: the decoder's map, at the skip's size, decides where the skip gets through."""
    width = max(min(skip.shape[-1], gate.shape[-1]) // 2, 8)
    joined = layers.Add()([layers.Conv2D(width, 1, use_bias=False)(skip), layers.Conv2D(width, 1)(gate)])
    return layers.Multiply()([skip, layers.Conv2D(1, 1, activation="sigmoid")(layers.ReLU()(joined))])
