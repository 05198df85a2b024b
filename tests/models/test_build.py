import numpy as np
import pytest

from roadseg.artifacts.model import Architecture
from roadseg.models.predictor import predict_with, sigmoid

pytestmark = pytest.mark.usefixtures("keras")


def build(bands=3, net="u_xception", **keys):
    from roadseg.models.build import build_network

    return build_network(Architecture(net=net, bands=bands, **keys))


def test_the_paper_u_xception_has_the_published_size():
    assert build(decoder="paper").count_params() == 38_431_449


# Stored models load into networks built from their settings: a changed count means that they no longer do.
@pytest.mark.parametrize(
    ("net", "decoder", "attention", "bands", "parameters"),
    [
        ("u_xception", "lean", True, 3, 15_764_955),
        ("u_xception", "paper", False, 3, 38_431_449),
        ("u_resnet50v2", "lean", False, 3, 24_291_569),
        ("u_resnet50v2", "paper", True, 3, 36_369_006),
        ("unet", "lean", False, 1, 1_339_140),
        ("unet", "paper", True, 5, 1_987_508),
        ("resnet18", "lean", False, 3, 11_556_529),
        ("resnet34", "lean", False, 4, 21_672_125),
        ("convnext_tiny", "lean", True, 3, 28_307_092),
        ("mobilenet_v2", "lean", False, 3, 2_153_777),
        ("inception_resnet_v2", "lean", False, 3, 55_007_761),
        ("patch_cnn", "lean", False, 3, 165_729),
    ],
)
def test_stored_models_still_fit(net, decoder, attention, bands, parameters):
    network = build(bands, net=net, decoder=decoder, attention=attention)
    assert network.count_params() == parameters


@pytest.mark.parametrize("net", ["mobilenet_v2", "inception_resnet_v2"])
def test_feature_maps_are_exact_fractions_and_centred_on_their_first_pixel(keras, net):
    from roadseg.models import encoders

    pixels = keras.Input((96, 160, 3))
    maps = getattr(encoders, net)(pixels)
    assert [each.shape[1:3] for each in maps] == [(96 // n, 160 // n) for n in (4, 8, 16, 32)]
    # On an even side, Keras's "same" pads a strided window unevenly, which would move the centres.
    for layer in keras.Model(pixels, maps).get_layer("encoder").layers:
        assert getattr(layer, "padding", None) != "same" or set(layer.strides) == {1}, layer.name


def test_the_patch_cnn_sees_24_pixels_around_each_patch():
    network = build(net="patch_cnn")

    def centre_patch(*bright):
        image = np.full((1, 64, 64, 3), 128, np.float32)
        image[0][bright] = 255
        patch = np.asarray(network(image))[0, 16:32, 16:32, 0]
        assert np.ptp(patch) == 0
        return patch[0, 0]

    plain = centre_patch(slice(0))
    assert centre_patch(slice(0, 12)) == centre_patch(slice(36, 64)) == plain
    assert plain not in (centre_patch(slice(0, 13)), centre_patch(slice(35, 64)))


@pytest.mark.parametrize("scale", [0.5, 0.75, 1, 2])
def test_scaling_and_padding_shift_nothing(scale):
    images = np.zeros((1, 300, 404, 5), np.uint8)
    images[0, 100:140, 200:280] = 255
    found = predict_with(lambda x: x[..., :1].astype(np.float32) - 128, sigmoid, scale, images)[0, ..., 0]
    rows, columns = np.nonzero(found > 0.5)
    assert (rows.mean(), columns.mean()) == pytest.approx((119.5, 239.5), abs=0.3)
