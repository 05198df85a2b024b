"""Small layers that several networks share."""

from typing import Any

import keras
from keras import KerasTensor, layers, ops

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


@keras.saving.register_keras_serializable("roadseg")
class WideDepthwise(layers.DepthwiseConv2D):
    """A stride-1 depthwise convolution whose gradients are forward convolutions.

    oneDNN has no fast kernel gradient for kernels wider than 3; the stock one takes half of a ConvNeXt step.
    """

    def call(self, x: Any, training: bool = False) -> Any:
        if not training:
            return super().call(x)
        return _depthwise(x, ops.cast(self.kernel, x.dtype)) + self.bias


@ops.custom_gradient
def _depthwise(x: Any, kernel: Any) -> Any:
    def gradients(*arguments: Any, upstream: Any = None) -> tuple[Any, Any]:
        upstream = arguments[0] if upstream is None else upstream
        count, height, width, channels = ops.shape(x)
        size, margin = kernel.shape[0], kernel.shape[0] // 2
        # With samples as extra channels, the upstream map is a kernel that slides over the input.
        padded = ops.pad(ops.transpose(x, (1, 2, 0, 3)), ((margin, margin), (margin, margin), (0, 0), (0, 0)))
        per_sample = ops.depthwise_conv(
            ops.reshape(padded, (1, height + 2 * margin, width + 2 * margin, count * channels)),
            ops.reshape(ops.transpose(upstream, (1, 2, 0, 3)), (height, width, count * channels, 1)),
        )
        of_kernel = ops.sum(ops.reshape(per_sample, (size, size, count, channels, 1)), axis=2)
        return ops.depthwise_conv(upstream, ops.flip(kernel, (0, 1)), padding="same"), of_kernel

    return ops.depthwise_conv(x, kernel, padding="same"), gradients


@keras.saving.register_keras_serializable("roadseg")
class MatmulSeparable(layers.SeparableConv2D):
    """Xception's separable convolution, its 1x1 part as a matrix product, which CPUs run twice as fast."""

    def call(self, x: Any) -> Any:
        x = ops.depthwise_conv(x, self.depthwise_kernel, padding="same")
        return ops.matmul(x, self.pointwise_kernel[0, 0])
