import numpy as np
import pytest

from roadseg.artifacts.model import Architecture
from roadseg.artifacts.schema import ROADS
from roadseg.settings.training import Member
from roadseg.tasks.roads import RoadTask


def test_the_quick_kernels_train_like_the_stock_layers(keras):
    from roadseg.models.cpu_kernels import FusedAdam, with_cpu_kernels

    layers = keras.layers
    keras.utils.set_random_seed(0)
    x = pixels = keras.Input((None, None, 3))
    for layer in (
        layers.Conv2D(5, 2, 2),
        layers.SeparableConv2D(16, 3, padding="same", use_bias=False),
        layers.BatchNormalization(momentum=0.5),
        layers.DepthwiseConv2D(7, padding="same"),
        layers.LayerNormalization(epsilon=1e-6),
        layers.Dense(16, activation="gelu"),
        layers.Dense(1, activation="gelu"),
    ):
        x = layer(x)
    stock = keras.Model(pixels, x)
    quick = with_cpu_kernels(stock)
    assert not {type(layer) for layer in quick.layers[1:]} & {type(layer) for layer in stock.layers}
    start = stock.get_weights()

    random = np.random.default_rng(0)
    images, targets = random.normal(size=(3, 40, 56, 3)), random.normal(size=(3, 20, 28, 1))
    # A large epsilon makes each step follow the gradient's size, not just its sign.
    for network, adam in ((stock, keras.optimizers.Adam), (quick, FusedAdam)):
        network.compile(adam(0.1, epsilon=0.01), "mse")
        for _ in range(3):
            network.train_on_batch(images, targets)
    for before, expected, found in zip(start, stock.get_weights(), quick.get_weights(), strict=True):
        np.testing.assert_allclose(found - before, expected - before, rtol=0.01, atol=1e-4)
        assert np.abs(found - before).max() > 1e-3


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("Conv2D", {"filters": 4, "kernel_size": 2, "strides": 2, "activation": "relu"}),
        ("Conv2D", {"filters": 4, "kernel_size": (2, 4), "strides": (2, 4)}),
        ("Conv2D", {"filters": 4, "kernel_size": 2, "strides": 2, "groups": 2}),
        ("DepthwiseConv2D", {"kernel_size": 7, "padding": "same", "strides": 2}),
        ("DepthwiseConv2D", {"kernel_size": 7, "padding": "same", "dilation_rate": 2}),
        ("DepthwiseConv2D", {"kernel_size": 7, "padding": "same", "use_bias": False}),
        ("DepthwiseConv2D", {"kernel_size": 7, "padding": "same", "activation": "relu"}),
        ("DepthwiseConv2D", {"kernel_size": 7, "padding": "same", "depth_multiplier": 2}),
        ("DepthwiseConv2D", {"kernel_size": 4, "padding": "same"}),
        ("DepthwiseConv2D", {"kernel_size": 7}),
        ("SeparableConv2D", {"filters": 4, "kernel_size": 3, "padding": "same"}),
        ("SeparableConv2D", {"filters": 4, "kernel_size": 3, "use_bias": False}),
        (
            "SeparableConv2D",
            {"filters": 4, "kernel_size": 3, "padding": "same", "use_bias": False, "strides": 2},
        ),
        ("Dense", {"units": 4, "activation": "relu"}),
        ("Dense", {"units": 4, "activation": "gelu", "use_bias": False}),
        ("LayerNormalization", {"axis": (1, 2, 3)}),
        ("LayerNormalization", {"center": False}),
        ("BatchNormalization", {"scale": False}),
        ("BatchNormalization", {"axis": 1}),
    ],
)
def test_layers_with_other_options_give_their_own_results(keras, kind, options):
    from roadseg.models.cpu_kernels import with_cpu_kernels

    stock = keras.Sequential([keras.Input((16, 16, 8)), getattr(keras.layers, kind)(**options)])
    random = np.random.default_rng(0)
    stock.set_weights([random.random(weight.shape) - 0.5 for weight in stock.weights])
    maps = random.normal(size=(2, 16, 16, 8)).astype(np.float32)
    expected = stock(maps, training=True)
    np.testing.assert_allclose(with_cpu_kernels(stock)(maps, training=True), expected, atol=1e-5)


@pytest.mark.parametrize(("channels", "by_column"), [(32, False), (20, False), (24, True)])
def test_batch_norm_treats_even_and_odd_columns_apart_only_for_8_spare_channels(keras, channels, by_column):
    from roadseg.models.cpu_kernels import with_cpu_kernels

    stock = keras.Sequential([keras.Input((None, None, channels)), keras.layers.BatchNormalization()])
    random = np.random.default_rng(0)
    stock.set_weights(list(random.random((4, channels)) + 0.5))
    quick = with_cpu_kernels(stock)
    maps = random.normal(size=(3, 10, 8, channels)).astype(np.float32)
    maps[:, :, 1::2] = maps[:, :, 1::2] * 3 + 5
    np.testing.assert_allclose(quick(maps), stock(maps), atol=1e-5)

    found, whole = np.asarray(quick(maps, training=True)), np.asarray(stock(maps, training=True))
    np.testing.assert_allclose(quick.get_weights()[2], stock.get_weights()[2], atol=1e-5)  # The moving mean.
    apart = np.empty_like(whole)
    for first in (0, 1):
        apart[:, :, first::2] = stock(maps[:, :, first::2], training=True)
    assert np.abs(apart - whole).mean() > 0.5
    np.testing.assert_allclose(found, apart if by_column else whole, atol=1e-3)


def test_training_starts_from_the_first_three_bands(keras):
    from roadseg.training.learner import Learner

    mix = Learner(
        Member(net="unet"), Architecture(net="unet", bands=4), RoadTask(ROADS), "float32", False
    ).weights[0]
    np.testing.assert_array_equal(mix[0, 0], np.eye(4, 3))
