import numpy as np
import pytest

from roadseg.artifacts.model import GRAPH, INT8_GRAPH, Architecture
from roadseg.hardware import cpu_has_int8
from roadseg.models import loading, quantizing
from roadseg.models.openvino_graph import Graph, import_openvino
from roadseg.models.predictor import sigmoid_maps

pytestmark = pytest.mark.skipif(not cpu_has_int8(), reason="needs a processor with VNNI")
XCEPTION = Architecture(net="u_xception")
IMAGES = np.random.default_rng(0).integers(0, 256, (70, 32, 32, 3), np.uint8)


@pytest.fixture
def folder(tmp_path):
    """Convolutions on signed and unsigned maps, padded and not, whose channels differ in range."""
    openvino, random = import_openvino(), np.random.default_rng(0)
    ops = openvino.opset13

    def conv(x, inputs, outputs, size):
        kernel = random.normal(size=(outputs, inputs, size, size)) / (size * inputs**0.5)
        kernel *= random.uniform(0.2, 2, (outputs, 1, 1, 1))
        return ops.convolution(x, kernel.astype(np.float32), [1, 1], [size // 2] * 2, [size // 2] * 2, [1, 1])

    pixels = ops.parameter([-1, -1, -1, 3], np.float32)
    centred = ops.add(ops.multiply(pixels, np.float32(1 / 128)), np.float32(-1))
    x = conv(ops.transpose(centred, [0, 3, 1, 2]), 3, 64, 3)
    x = conv(ops.relu(conv(conv(x, 64, 64, 3), 64, 64, 1)), 64, 64, 3)
    logits = ops.transpose(conv(x, 64, 1, 1), [0, 2, 3, 1])
    openvino.save_model(openvino.Model(logits, [pixels]), tmp_path / GRAPH, compress_to_fp16=False)
    return tmp_path


def test_the_copy_is_close_and_is_used_only_with_vnni(folder, monkeypatch):
    quantizing.add_int8_graph(folder, XCEPTION, sigmoid_maps, iter(IMAGES))
    kinds = [node.get_type_name() for node in Graph(folder / INT8_GRAPH).model.get_ops()]
    assert kinds.count("FakeQuantize") == 2  # Not the padded convolution of a signed map.

    quick = loading.load_predictor(folder, XCEPTION, sigmoid_maps, "cpu")(IMAGES[-4:])
    monkeypatch.setattr(loading, "cpu_has_int8", lambda: False)
    exact = loading.load_predictor(folder, XCEPTION, sigmoid_maps, "cpu")(IMAGES[-4:])
    assert exact.std() > 0.05
    assert 0 < np.abs(quick - exact).mean() < 0.002


def test_a_copy_that_changes_the_maps_is_dropped(folder):
    dull_first = np.concatenate([IMAGES[:32] // 16 + 120, IMAGES[32:]])
    quantizing.add_int8_graph(folder, XCEPTION, sigmoid_maps, iter(dull_first))
    assert sorted(path.name for path in folder.iterdir()) == ["graph.bin", GRAPH]


def test_a_u_xception_is_stored_with_a_copy(keras, tmp_path):
    from roadseg.models.build import build_network
    from roadseg.models.saving import save_network

    architecture = Architecture(net="u_xception", attention=True, bands=5)
    save_network(
        build_network(architecture), architecture, sigmoid_maps, tmp_path, iter(IMAGES[..., [0, 1, 2, 0, 1]])
    )
    assert (tmp_path / "int8.bin").stat().st_size < (tmp_path / "graph.bin").stat().st_size / 3


def test_float32_members_get_no_copy(folder):
    quantizing.add_int8_graph(
        folder, Architecture(net="u_xception", precision="float32"), sigmoid_maps, iter(IMAGES)
    )
    assert not (folder / INT8_GRAPH).exists()
