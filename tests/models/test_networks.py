"""The contract that every row of the table of networks must meet."""

import numpy as np
import pytest

from roadseg.artifacts.model import Architecture
from roadseg.models.predictor import predict_with, sigmoid, sigmoid_maps
from roadseg.settings.networks import NETWORKS
from roadseg.settings.training import Member

pytestmark = pytest.mark.usefixtures("keras")

DESIGNS = [(net, "lean") for net, row in NETWORKS.items() if row.kind != "patch classifier"]
DESIGNS += [(net, "paper") for net, row in NETWORKS.items() if row.has_paper_decoder]


@pytest.mark.parametrize(("net", "decoder"), DESIGNS)
def test_a_network_keeps_the_contract(net, decoder):
    from roadseg.models.build import build_network
    from roadseg.models.cpu_kernels import with_cpu_kernels

    assert Member(net=net, decoder=decoder).weights == ("imagenet" if NETWORKS[net].imagenet else "none")
    network = build_network(Architecture(net=net, decoder=decoder, bands=4, outputs=3))
    if NETWORKS[net].imagenet:
        assert network.get_layer("encoder").weights, "pretrained weights load into this layer"

    def maps(of, size):
        images = np.random.default_rng(0).integers(0, 256, (2, *size, 4), np.uint8)
        return predict_with(lambda x: np.asarray(of(x.astype("float32"))), sigmoid, 1, images)

    for size in ((20, 20), (45, 70)):
        found = maps(network, size)
        assert found.shape == (2, *size, 3)
        assert np.ptp(found[..., 0]) > 0 and not np.array_equal(found[..., 0], found[..., 1])
    # Training's weights pass from this twin to the stored network by their order alone.
    np.testing.assert_allclose(maps(with_cpu_kernels(network), size), found, atol=1e-4)


@pytest.mark.parametrize("net", [net for net, row in NETWORKS.items() if row.kind == "patch classifier"])
def test_a_patch_classifier_keeps_the_contract(net, scene_shards, tmp_path):
    from roadseg.models.loading import load_predictor
    from roadseg.stages.train import train

    train(scene_shards, tmp_path / "m", Member(net=net))
    images = np.random.default_rng(0).integers(0, 256, (2, 45, 70, 3), np.uint8)
    found = load_predictor(tmp_path / "m", Architecture(net=net), sigmoid_maps)(images)
    assert found.shape == (2, 45, 70, 1) and 0 <= found.min() <= found.max() <= 1
