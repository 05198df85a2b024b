"""A recipe survives a change of members, and what the user gives acts on some member or is refused."""

import re

import pytest

from roadseg.errors import InputError
from roadseg.settings.loading import load_settings


def members(*assignments, preset="default", config=None):
    return load_settings(preset, config, assignments).members


@pytest.fixture
def saved(tmp_path):
    def save(*assignments, preset):
        (tmp_path / "config.json").write_text(load_settings(preset, None, assignments).model_dump_json())
        return str(tmp_path / "config.json")

    return save


@pytest.mark.parametrize("change", ["members=resnet18", "members=[{net: resnet18}]"])
def test_named_members_keep_the_recipe_of_a_preset_or_a_run(change, saved):
    for source in ({"preset": "cpu"}, {"config": saved(preset="cpu")}):
        (member,) = members(change, **source)
        assert (member.net, member.keep, member.frozen_stages, member.scale) == ("resnet18", "last", 1, 0.5)


def test_named_members_keep_the_epochs_that_a_preset_gives_each():
    assert [member.epochs for member in members("members=unet,resnet18", preset="paper")] == [20, 30]


def test_one_member_s_key_does_not_bind_another_to_the_preset_s():
    first, second, *_ = members("members.1.net=forest", "members.0.scale=0.4", preset="cpu")
    assert (first.scale, second.net, second.scale) == (0.4, "forest", 1)


def test_a_shared_key_goes_to_the_members_that_take_it():
    found = members("members=resnet18,forest", "train.scale=0.4", "train.epochs=3")
    assert [member.scale for member in found] == [0.4, 1]


def test_a_saved_run_s_members_can_swap_between_network_and_baseline(saved):
    config = saved("members=resnet18,forest", preset="cpu")
    found = members("members.0.net=forest", "members.1.net=resnet18", config=config)
    assert [(member.net, member.weights) for member in found] == [
        ("forest", "none"),
        ("resnet18", "imagenet"),
    ]


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        (["train.model=m", "train.epochs=3"], "train.epochs would have no effect on a member with model=m"),
        (["train.model=m", "members=unet,forest"], "members would have no effect"),
        (["members.1.model=m", "members.1.scale=0.5"], "members.1.scale would have no effect"),
        (["members=forest,logistic", "train.loss=dice"], "train.loss would have no effect"),
        (["train.net=patch_cnn", "train.attention=true"], "with net=patch_cnn"),
        (["train.weights=none", "train.frozen_stages=2"], "with weights=none"),
        (["train.plateau_epochs=2"], "with schedule=cosine"),
        (["members.1.net=forest", "members.1.scale=0.4"], "Set scale=1"),
        (["members.3.epochs=5", "members=2"], "members.3.epochs would be lost"),
    ],
)
def test_a_key_that_no_member_would_read_is_refused(assignments, message):
    with pytest.raises(InputError, match=re.escape(message)):
        members(*assignments)


def test_a_file_s_keys_must_act_unless_an_assignment_or_a_run_made_them_idle(tmp_path, saved):
    (tmp_path / "a.yaml").write_text("train: {model: m, epochs: 3}")
    with pytest.raises(InputError, match=r"train\.epochs would have no effect"):
        members(config=str(tmp_path / "a.yaml"))
    (tmp_path / "b.yaml").write_text("train: {epochs: 3}")
    assert members("train.model=m", config=str(tmp_path / "b.yaml"))[0].model == "m"
    config = saved("members=forest,forest", "members.1.model=m", preset="cpu")
    assert [member.model for member in members(config=config)] == [None, "m"]
