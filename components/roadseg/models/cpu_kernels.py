"""Quicker ways to train Keras's own layers with TensorFlow on a CPU.

Keras spells normalisation, GELU and Adam as chains of small operations, each a pass over memory. GPUs fuse
those through XLA; on a CPU, XLA's convolutions are slow, so only these parts are fused. Each class keeps
its parent's weights, and replaces a layer only if `computes` accepts that layer's options. Stored
models hold the parents. One result differs from the parent's: see `_BatchNorm`.
"""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf
from keras import layers


def with_cpu_kernels(network: keras.Model) -> keras.Model:
    """The same network, with the same weights in the same order."""

    def swap(layer: layers.Layer) -> layers.Layer:
        quick = _QUICK.get(type(layer))
        return quick.from_config(layer.get_config()) if quick and quick.computes(layer) else layer

    twin = keras.models.clone_model(network, clone_function=swap, recursive=True)
    twin.set_weights(network.get_weights())
    return twin


def _fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function of tensors, and its gradient, to one float32 loop each."""

    @tf.function(jit_compile=True, autograph=False)
    def forward(*tensors: Any) -> Any:
        return tf.cast(function(*(tf.cast(tensor, tf.float32) for tensor in tensors)), tensors[0].dtype)

    @tf.function(jit_compile=True, autograph=False)
    def backward(upstream: Any, *tensors: Any) -> Any:
        with tf.GradientTape() as tape:
            tape.watch(tensors)
            result = forward.python_function(*tensors)
        return tape.gradient(result, tensors, upstream)

    @tf.custom_gradient
    def both(*tensors: Any) -> Any:
        return forward(*tensors), lambda upstream: backward(upstream, *tensors)

    return lambda *values: both(*map(tf.convert_to_tensor, values))


@_fused
def _biased_gelu(x: Any, bias: Any) -> Any:
    x = x + bias
    return 0.5 * x * (1 + tf.math.erf(x * 0.5**0.5))


@_fused
def _layer_norm(x: Any, gamma: Any, beta: Any, epsilon: Any) -> Any:
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + epsilon) * gamma + beta


@tf.custom_gradient
def _depthwise(x: Any, kernel: Any) -> Any:
    def convolve(image: Any, weights: Any, padding: str) -> Any:
        return tf.nn.depthwise_conv2d(image, weights, [1, 1, 1, 1], padding)

    def gradients(upstream: Any) -> tuple[Any, Any]:
        count, height, width, channels = keras.ops.shape(x)
        size = kernel.shape[0]
        # With the samples as further channels, the upstream map is a kernel that slides over the input.
        padded = tf.pad(tf.transpose(x, (1, 2, 0, 3)), [(size // 2, size // 2)] * 2 + [(0, 0)] * 2)
        per_sample = convolve(
            tf.reshape(padded, (1, height + size - 1, width + size - 1, count * channels)),
            tf.reshape(tf.transpose(upstream, (1, 2, 0, 3)), (height, width, count * channels, 1)),
            "VALID",
        )
        of_kernel = tf.reduce_sum(tf.reshape(per_sample, (size, size, count, channels, 1)), 2)
        return convolve(upstream, tf.reverse(kernel, (0, 1)), "SAME"), of_kernel

    return convolve(x, kernel, "SAME"), gradients


def _is_plain_convolution(layer: layers.Layer) -> bool:
    """Whether it has a square kernel, no dilation and no activation, on channels that come last."""
    return (
        len(set(layer.kernel_size)) == 1
        and set(layer.dilation_rate) == {1}
        and layer.activation is keras.activations.linear
        and layer.data_format == "channels_last"
    )


def _keeps_size(layer: layers.Layer) -> bool:
    return set(layer.strides) == {1} and layer.padding == "same"


def _normalises_channels(layer: layers.Layer) -> bool:
    last = len(layer.input.shape) - 1
    return layer.axis in (-1, last, [-1], [last]) and bool(layer.center and layer.scale)


class _BatchNorm(layers.BatchNormalization):
    """oneDNN's quick kernel needs a multiple of 16 channels, and most of Xception has 728.

    Such maps are given to it as pairs of neighbouring pixels. While training, even and odd columns are then
    each normalised by their own statistics, as in ghost batch normalisation. Prediction is the parent's.
    """

    @staticmethod
    def computes(layer: layers.Layer) -> bool:
        return _normalises_channels(layer) and len(layer.input.shape) == 4

    def call(self, inputs: Any, training: bool = False, mask: Any = None) -> Any:
        if not (training and self.trainable) or inputs.dtype == tf.float16:  # The kernel has no float16 form.
            return super().call(inputs, training=training)
        count, height, width, channels = keras.ops.shape(inputs)
        # An unknown width is even: inputs divide by 32, and no such map is under a sixteenth of their size.
        parts = 2 if channels % 16 == 8 and (inputs.shape[2] or 0) % 2 == 0 else 1
        outputs, *statistics = tf.compat.v1.nn.fused_batch_norm(
            tf.reshape(inputs, (count, height, width // parts, channels * parts)),
            tf.tile(self.gamma, [parts]),
            tf.tile(self.beta, [parts]),
            epsilon=self.epsilon,
        )
        for moving, seen in zip((self.moving_mean, self.moving_variance), statistics, strict=True):
            seen = tf.reduce_mean(tf.reshape(seen, (parts, channels)), 0)
            moving.assign(moving * self.momentum + seen * (1 - self.momentum))
        return tf.reshape(outputs, (count, height, width, channels))


class _LayerNorm(layers.LayerNormalization):
    @staticmethod
    def computes(layer: layers.Layer) -> bool:
        return _normalises_channels(layer) and not layer.rms_scaling

    def call(self, inputs: Any, training: bool = False) -> Any:
        return _layer_norm(inputs, self.gamma, self.beta, self.epsilon) if training else super().call(inputs)


class _Dense(layers.Dense):
    @staticmethod
    def computes(layer: layers.Layer) -> bool:
        return layer.activation is keras.activations.gelu and bool(layer.use_bias)

    def call(self, inputs: Any, training: bool = False) -> Any:
        if training:
            return _biased_gelu(keras.ops.matmul(inputs, self.kernel), self.bias)
        return super().call(inputs)


class _Conv(layers.Conv2D):
    """Where its windows tile the input, as in ConvNeXt, a matrix product is up to four times as quick."""

    @staticmethod
    def computes(layer: layers.Layer) -> bool:
        tiles = layer.strides == layer.kernel_size != (1, 1) and layer.padding == "valid"
        return _is_plain_convolution(layer) and tiles and layer.groups == 1

    def convolution_op(self, inputs: Any, kernel: Any) -> Any:
        size = self.kernel_size[0]
        if any(side % size for side in inputs.shape[1:3] if side):
            return super().convolution_op(inputs, kernel)
        return keras.ops.matmul(tf.nn.space_to_depth(inputs, size), tf.reshape(kernel, (-1, self.filters)))


class _Depthwise(layers.DepthwiseConv2D):
    """oneDNN has no quick kernel gradient beyond 3x3; the stock one takes half of a ConvNeXt's step."""

    @staticmethod
    def computes(layer: layers.Layer) -> bool:
        centred = _keeps_size(layer) and layer.kernel_size[0] % 2 == 1
        return _is_plain_convolution(layer) and centred and layer.depth_multiplier == 1 and layer.use_bias

    def call(self, inputs: Any, training: bool = False) -> Any:
        if not training:
            return super().call(inputs)
        return _depthwise(inputs, tf.convert_to_tensor(self.kernel)) + self.bias


class _Separable(layers.SeparableConv2D):
    """Its 1x1 part runs twice as fast when it is written as a matrix product."""

    @staticmethod
    def computes(layer: layers.Layer) -> bool:
        return _is_plain_convolution(layer) and _keeps_size(layer) and not layer.use_bias

    def call(self, inputs: Any) -> Any:
        spread = keras.ops.depthwise_conv(inputs, self.depthwise_kernel, padding="same")
        return keras.ops.matmul(spread, tf.squeeze(self.pointwise_kernel, (0, 1)))


_QUICK: dict[type, Any] = {
    layers.BatchNormalization: _BatchNorm,
    layers.LayerNormalization: _LayerNorm,
    layers.Dense: _Dense,
    layers.Conv2D: _Conv,
    layers.DepthwiseConv2D: _Depthwise,
    layers.SeparableConv2D: _Separable,
}


class FusedAdam(keras.optimizers.Adam):
    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        step = tf.cast(self.iterations + 1, tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].handle,
            v=self._velocities[index].handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=learning_rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=gradient,
        )
