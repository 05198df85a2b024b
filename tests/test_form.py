import pytest

from roadseg.errors import InputError
from roadseg.settings.loading import load_settings
from roadseg.settings.presets import PRESETS
from roadseg_pipelines.form import read_form
from roadseg_pipelines.nodes import gpu_nodes


@pytest.mark.parametrize("preset", PRESETS)
def test_settings_pass_through_the_form_unchanged(preset):
    settings = load_settings(
        preset, assignments=["members.0.weights=café 🛣 '{{$.x}}'.h5", "train.patience=3"]
    )
    assert read_form("default", settings.model_dump_json(), {}, [], "0") == settings


def test_fields_override_the_config_and_settings_override_fields():
    config = load_settings(assignments=["export.threshold=0.4"]).model_dump_json()
    fields = {"members": "2", "train.loss": "dice", "export.threshold": ""}
    settings = read_form("default", config, fields, ["members.1.loss=both"], "0")
    assert [member.loss for member in settings.members] == ["dice", "both"]
    assert settings.export.threshold == 0.4


def test_asking_for_a_gpu_makes_one_necessary():
    assert read_form("default", "", {}, [], "1").device == "gpu"
    assert read_form("default", "", {}, [], "0").device == "auto"
    with pytest.raises(InputError, match="gpu_count"):
        read_form("default", "", {}, [], "one")


@pytest.mark.parametrize(
    ("form", "selector", "taints"),
    [
        (("nvidia-l4", "1", False), {"cloud.google.com/gke-accelerator": "nvidia-l4"}, ["nvidia.com/gpu"]),
        (
            ("", "1", True),
            {"cloud.google.com/gke-spot": "true"},
            ["nvidia.com/gpu", "cloud.google.com/gke-spot"],
        ),
        (("nvidia-l4", "0", False), {}, []),
    ],
)
def test_nodes_follow_the_form(form, selector, taints):
    labels, tolerations = gpu_nodes(*form)
    assert (labels, [toleration["key"] for toleration in tolerations]) == (selector, taints)
