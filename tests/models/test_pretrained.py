import hashlib

import numpy as np
import pytest
from safetensors.numpy import save_file
from tests.servers.loopback import Loopback, Reply

from roadseg.artifacts.model import Architecture
from roadseg.artifacts.schema import ROADS
from roadseg.errors import InputError
from roadseg.settings.networks import NETWORKS, KerasWeights
from roadseg.settings.training import Member
from roadseg.tasks.roads import RoadTask

pytestmark = pytest.mark.usefixtures("keras")


def loaded(**keys):
    from roadseg.models.build import build_network
    from roadseg.models.pretrained import freeze_stages, load_encoder_weights

    network = build_network(Architecture(net=Member(**keys).net))
    load_encoder_weights(network, Member(**keys))
    freeze_stages(network, Member(**keys))
    return network.get_layer("encoder")


def test_kerass_weights_are_downloaded_checked_and_loaded(keras, tmp_path, monkeypatch):
    import h5py
    from keras.src.legacy.saving.legacy_h5_format import save_weights_to_hdf5_group

    from roadseg.models import imagenet

    # The published file has this layout.
    application = keras.applications.Xception(include_top=False, weights=None)
    with h5py.File(tmp_path / "xception.h5", "w") as file:
        save_weights_to_hdf5_group(file, application)
    content = (tmp_path / "xception.h5").read_bytes()
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    weights = KerasWeights("Xception", "x.h5", hashlib.md5(content).hexdigest())
    monkeypatch.setitem(NETWORKS, "u_xception", NETWORKS["u_xception"]._replace(imagenet=weights))
    with Loopback(lambda call: Reply(content)) as server:
        monkeypatch.setattr(imagenet, "KERAS_SITE", server.url)
        server.faults.append(Reply(status=403))
        with pytest.raises(InputError, match=r"Cannot download .* train\.weights=none"):
            loaded()
        encoder = loaded()

    image = np.random.default_rng(0).normal(size=(2, 71, 71, 3)).astype(np.float32)
    expected = keras.Model(application.input, application.get_layer("block13_sepconv2_bn").output)(image)
    np.testing.assert_array_equal(encoder(image)[-1], expected)


def timm_tensors(net):
    """Random weights under timm's names and in its shapes."""
    names = {"kernel": "weight", "gamma": "weight", "beta": "bias"}
    names |= {"moving_mean": "running_mean", "moving_variance": "running_var"}
    random = np.random.default_rng(0)
    tensors = {}
    for layer in loaded(net=net, weights="none").layers:
        for weight in layer.weights:
            shape = tuple(weight.shape)[::-1]
            if layer.name.endswith("conv_dw"):
                shape = (shape[1], shape[0], *shape[2:])
            tensors[f"{layer.name}.{names[weight.name]}"] = random.random(shape, np.float32)
    return tensors


@pytest.fixture
def tensors(tmp_path):
    """A ResNet-18 as timm stores it, also written to model.safetensors."""
    tensors = timm_tensors("resnet18")
    save_file(tensors, tmp_path / "model.safetensors")
    return tensors


def test_frozen_stages_stay_as_loaded(tensors, tmp_path):
    from roadseg.training.learner import Learner

    member = Member(net="resnet18", weights=str(tmp_path / "model.safetensors"), frozen_stages=2)
    save_file({name: value / value[0].size for name, value in tensors.items()}, member.weights)
    learner = Learner(member, Architecture(net="resnet18"), RoadTask(ROADS), "float32", False)
    encoder = learner.network.get_layer("encoder")
    before = {layer.name: layer.get_weights() for layer in encoder.layers if layer.weights}
    pixels = np.random.default_rng(0).integers(0, 256, (2, 64, 64, 5), np.uint8)
    learner.step((pixels[..., :3], pixels[..., 3:]), 0.01)
    changed = {
        name.partition(".")[0]
        for name, weights in before.items()
        if not all(map(np.array_equal, weights, encoder.get_layer(name).get_weights()))
    }
    assert changed == {"layer3", "layer4"}


def test_timm_files_are_transposed_to_kerass_layout(tensors, tmp_path):
    encoder = loaded(net="resnet18", weights=str(tmp_path / "model.safetensors"))
    kernel = encoder.get_layer("layer2.0.conv1").get_weights()[0]
    assert kernel[0, 2, 5, 100] == tensors["layer2.0.conv1.weight"][100, 5, 0, 2]

    # A ResNet-34 needs tensors that this file lacks, and must not start half random.
    with pytest.raises(InputError, match="does not hold weights for resnet34"):
        loaded(net="resnet34", weights=str(tmp_path / "model.safetensors"))
    save_file(tensors | {"layer1.2.conv1.weight": kernel}, tmp_path / "deeper.safetensors")
    with pytest.raises(InputError, match=r"layer1\.2\.conv1"):
        loaded(net="resnet18", weights=str(tmp_path / "deeper.safetensors"))


def test_a_mobilenet_loads_without_its_classifier_and_freezes_by_map_size(tmp_path):
    tensors = timm_tensors("mobilenet_v2")
    classifier = {f"{name}.weight": np.ones(1, np.float32) for name in ("conv_head", "bn2", "classifier")}
    save_file(tensors | classifier, tmp_path / "model.safetensors")
    encoder = loaded(net="mobilenet_v2", weights=str(tmp_path / "model.safetensors"), frozen_stages=3)
    kernel = encoder.get_layer("blocks.1.0.conv_dw").get_weights()[0]
    assert kernel[0, 2, 50, 0] == tensors["blocks.1.0.conv_dw.weight"][50, 0, 0, 2]
    learning = {layer.name[:8] for layer in encoder.layers if layer.trainable_weights}
    assert learning == {"blocks.5", "blocks.6"}


def test_a_resnet50v2_file_of_kerass_layout_is_loaded(keras, tmp_path):
    import h5py
    from keras.src.legacy.saving.legacy_h5_format import save_weights_to_hdf5_group

    application = keras.applications.ResNet50V2(include_top=False, weights=None)
    with h5py.File(tmp_path / "resnet.h5", "w") as file:
        save_weights_to_hdf5_group(file, application)
    encoder = loaded(net="u_resnet50v2", weights=str(tmp_path / "resnet.h5"))
    image = np.random.default_rng(0).normal(size=(2, 64, 64, 3)).astype(np.float32)
    np.testing.assert_array_equal(encoder(image)[-1], application(image))
