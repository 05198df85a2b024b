import pytest

from roadseg.errors import InputError
from roadseg.settings.loading import load_settings
from roadseg.settings.presets import PRESETS
from roadseg_pipelines import form
from roadseg_pipelines.form import asks_for_gpu, nodes_for, read_form


@pytest.mark.parametrize("preset", PRESETS)
def test_settings_pass_through_the_form_unchanged(preset):
    settings = load_settings(
        preset, assignments=["members.0.weights=café 🛣 '{{$.x}}'.h5", "train.patience=3"]
    )
    assert read_form("default", settings.model_dump_json(), {}, []) == settings


def test_fields_override_the_config_and_settings_override_fields():
    config = load_settings(assignments=["export.threshold=0.4"]).model_dump_json()
    fields = {"members": "2", "train.loss": "dice", "export.threshold": ""}
    settings = read_form("default", config, fields, ["members.1.loss=both"])
    assert [member.loss for member in settings.members] == ["dice", "both"]
    assert settings.export.threshold == 0.4


GPU, SPOT = "nvidia.com/gpu", "cloud.google.com/gke-spot"


def placed(gpu_count="", gpu_type="", spot=False, settings=()):
    chosen = read_form("default", "", {}, list(settings), asks_for_gpu(gpu_count, gpu_type))
    nodes = nodes_for(chosen, gpu_count, gpu_type, spot)
    return chosen.device, nodes.gpu_limit, nodes.node_selector, [taint["key"] for taint in nodes.tolerations]


@pytest.mark.parametrize(
    ("fields", "on_gke", "expected"),
    [
        ({}, False, ("auto", "", {}, [])),
        ({}, True, ("gpu", "1", {}, [GPU])),
        ({"settings": ["device=cpu"]}, True, ("cpu", "", {}, [])),
        ({"settings": ["device=gpu"]}, False, ("gpu", "1", {}, [GPU])),
        (
            {"gpu_type": "nvidia-l4"},
            False,
            ("gpu", "1", {"cloud.google.com/gke-accelerator": "nvidia-l4"}, [GPU]),
        ),
        ({"gpu_type": "nvidia.com/gpu.product = A10"}, False, ("gpu", "1", {f"{GPU}.product": "A10"}, [GPU])),
        ({"gpu_count": " 1", "spot": True}, False, ("gpu", "1", {SPOT: "true"}, [GPU, SPOT])),
        ({"gpu_count": "0", "gpu_type": "nvidia-l4"}, True, ("auto", "", {}, [])),
    ],
)
def test_the_device_and_the_nodes_follow_the_form(monkeypatch, fields, on_gke, expected):
    monkeypatch.setattr(form, "on_gke", lambda: on_gke)
    assert placed(**fields) == expected


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"gpu_count": "one"}, "Give 1, or 0"),
        ({"gpu_count": "2"}, "would stand idle"),
        ({"gpu_count": "0", "settings": ["device=gpu"]}, "gpu_count is 0"),
    ],
)
def test_gpus_that_cannot_be_used_or_had_are_refused(fields, words):
    with pytest.raises(InputError, match=words):
        placed(**fields)
