"""The array API and the ONNX file must give what the command does."""

import json

import numpy as np
import onnxruntime
import pytest
from tests.local.commands import in_process
from tests.stubs import load_maps, save_png
from tests.tasks import shapes

import roadseg
from roadseg.artifacts.model import NETWORK, Architecture, ModelManifest
from roadseg.artifacts.predictions import PredictionsManifest
from roadseg.artifacts.run import RunManifest
from roadseg.artifacts.schema import LabelClass, LabelSchema, TableForm
from roadseg.errors import InputError
from roadseg.geo.imagery import Imagery
from roadseg.settings.networks import NETWORKS

pytestmark = pytest.mark.usefixtures("keras")
IMAGE = shapes.scene(0, height=50, width=109)[0]
HEADS = {
    "roads": {"scale": 0.6},
    "classes": {"outputs": 3, "scale": 1.3},
    "overlapping": {"outputs": 6, "head": "map_and_presence"},
    "boxes": {"outputs": 5, "head": "votes", "image_size": (64, 64), "grey": True},
}


def save_model(folder, task, seed=0, **keys):
    """Random weights and no OpenVINO graph, so that the command computes in float32 on any processor."""
    import keras

    from roadseg.models.build import build_network

    keras.utils.set_random_seed(seed)
    architecture = Architecture(**{"net": "unet", "precision": "float32"} | HEADS[task] | keys)
    names = ["road"] if task in ("roads", "boxes") else "abc"
    form = TableForm(titles={}) if task in ("overlapping", "boxes") else None
    folder.mkdir(parents=True)
    build_network(architecture).save(folder / NETWORK)
    ModelManifest(
        architecture=architecture,
        member={},
        imagery=Imagery(resolution_m=0.3, upright=task == "classes"),
        labels=LabelSchema(kind=task, classes=[LabelClass(name=name) for name in names], table=form),
        credits=("Ours",),
        **dict.fromkeys(("trained_on", "history"), ()),
        data_digest="",
        thresholds={},
        kept_epoch=None,
    ).write(folder)
    return folder


def all_three(model, folder, *settings):
    given = [f"--set={key}" for key in settings]
    in_process(
        [
            "predict",
            f"--model={model}",
            f"--images={save_png(folder / 'a.png', IMAGE)}",
            f"--out={folder / 'p'}",
            *given,
        ]
    )
    in_process(["export", f"--model={model}", "--format=onnx", f"--out={folder / 'm.onnx'}", *given])
    session = onnxruntime.InferenceSession(folder / "m.onnx")
    (of_onnx,) = session.run(None, {"pixels": np.stack([IMAGE[::-1], IMAGE])})
    boxes = PredictionsManifest.read(folder / "p").boxes
    of_command = (
        boxes["a"].shares
        if boxes
        else np.atleast_3d(load_maps(folder / "p")["a"])[..., : of_onnx.shape[-1]] / 255
    )
    np.testing.assert_allclose(of_onnx[1], of_command, atol=0.005)
    return of_command, {
        key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()
    }


@pytest.mark.parametrize("task", HEADS)
def test_a_run_is_handed_on_whole(task, tmp_path):
    members = ("members/0/model", "members/1/model")
    for seed, member in enumerate(members):
        save_model(tmp_path / "run" / member, task, seed)
    RunManifest(members=members, weights=(0.75, 0.25), thresholds={}, credits=()).write(tmp_path / "run")
    of_command, about = all_three(tmp_path / "run", tmp_path)
    assert np.ptp(of_command) > 0.05
    np.testing.assert_allclose(
        roadseg.load(tmp_path / "run").predict(IMAGE), of_command.squeeze(), atol=0.005
    )
    assert (about["task"], about["resolution_m"], about["bands"], about["credits"]) == (
        task,
        0.3,
        [1, 2, 3],
        ["Ours"],
    )


DESIGNS = [(net, "lean") for net, row in NETWORKS.items() if row.kind != "patch classifier" and net != "unet"]
DESIGNS += [(net, "paper") for net, row in NETWORKS.items() if row.has_paper_decoder]


@pytest.mark.slow
@pytest.mark.parametrize(("net", "decoder"), DESIGNS)
def test_every_network_has_an_onnx_form(net, decoder, tmp_path):
    model = save_model(
        tmp_path / "m", "roads", net=net, decoder=decoder, scale=1, attention=net != "patch_cnn"
    )
    all_three(model, tmp_path, "predict.tta=none")


def test_gelu_has_an_onnx_form():
    import keras

    from roadseg.models.onnx_graph import to_onnx

    graph = to_onnx(
        lambda pixels: keras.ops.gelu(keras.ops.cast(pixels, "float32") / 50 - 2, False), 3, "out"
    )
    (found,) = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"pixels": IMAGE[None]})
    np.testing.assert_allclose(found[0], keras.ops.gelu(IMAGE / np.float32(50) - 2, False), atol=1e-5)


def test_an_array_with_its_bands_first_is_refused(tmp_path):
    with pytest.raises(InputError, match="bands last"):
        roadseg.load(save_model(tmp_path / "m", "roads")).predict(np.moveaxis(IMAGE, 2, 0))
