import numpy as np

from roadseg.settings.training import Member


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
        layers.Dense(1),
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


def test_batch_norm_over_pixel_pairs_matches_on_smooth_maps(keras):
    from roadseg.models.cpu_kernels import with_cpu_kernels

    stock = keras.Sequential([keras.Input((None, None, 24)), keras.layers.BatchNormalization(momentum=0)])
    quick = with_cpu_kernels(stock)
    random = np.random.default_rng(0)
    start = list(random.random((4, 24)))
    maps = (random.normal(size=(3, 10, 5, 24)) + np.arange(24)).repeat(2, axis=2).astype(np.float32)
    for network in (stock, quick):
        network.set_weights(start)
    np.testing.assert_allclose(quick(maps, training=True), stock(maps, training=True), atol=1e-3)
    np.testing.assert_allclose(quick.get_weights(), stock.get_weights(), rtol=0.01)


def test_training_starts_from_the_first_three_bands(keras):
    from roadseg.training.learner import Learner

    mix = Learner(Member(net="unet"), 4, "float32", False).weights[0]
    np.testing.assert_array_equal(mix[0, 0], np.eye(4, 3))
