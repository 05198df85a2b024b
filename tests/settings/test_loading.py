import json

import pytest

from roadseg.errors import InputError
from roadseg.settings.loading import load_settings
from roadseg.settings.presets import PRESETS


def load(*assignments, preset="default"):
    return load_settings(preset, None, assignments)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_saved_config_gives_the_same_settings_over_any_preset(preset, tmp_path):
    settings = load(preset=preset)
    (tmp_path / "config.json").write_text(settings.model_dump_json())
    assert all(load_settings(other, str(tmp_path / "config.json")) == settings for other in PRESETS)


def test_the_default_is_four_u_xceptions_with_their_own_seeds():
    members = load("train.seed=10").members
    assert [(m.net, m.seed) for m in members] == [("u_xception", seed) for seed in (10, 11, 12, 13)]


def test_a_later_train_key_wins_over_the_presets_members():
    assert [m.epochs for m in load(preset="paper").members] == [20, 30, 40, 50]
    shortened = load("train.epochs=1", "members.2.epochs=2", preset="paper")
    assert [m.epochs for m in shortened.members] == [1, 1, 2, 1]


def test_members_as_names_take_the_train_keys_and_their_folds():
    members = load("members=unet,resnet18,unet", "train.epochs=3", "augment.folds=2").members
    assert [(m.net, m.weights, m.fold, m.epochs) for m in members] == [
        ("unet", "none", 0, 3),
        ("resnet18", "imagenet", 1, 3),
        ("unet", "none", 0, 3),
    ]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_baseline_joins_any_preset_without_the_networks_keys(preset):
    member = load("members=2", "members.1.net=forest", preset=preset).members[1]
    assert (member.net, member.scale, member.decoder, member.weights) == ("forest", 1, "lean", "none")


@pytest.mark.parametrize(
    "content",
    [
        b'{"train": {"epochs": 3, "loss": "dice"}}',
        b'\xef\xbb\xbf{\r\n\t"train": {"epochs": "3", "loss": "dice",},\r\n}\r\n',
        "train:\n  epochs: 3\n  loss: dice\n".encode("utf-16"),
        b"# mine\nTrain.Epochs: 3\n\ntrain:\n  LOSS: Dice\n",
        b"train:\n  <<: {epochs: 9, loss: dice}\n  epochs: 3\n  patience: ~\nexport:\n#  threshold: 0.3\n",
    ],
)
def test_settings_files_as_people_save_them(content, tmp_path):
    (tmp_path / "settings").write_bytes(content)
    assert load_settings(config=str(tmp_path / "settings")) == load("train.epochs=3", "train.loss=dice")


def test_json_as_programs_write_it(tmp_path):
    content = {"members": 2.0, "train": {"seed": 5.0}, "data": {"credit": "\N{SATELLITE} Zürich"}}
    (tmp_path / "a.json").write_text(json.dumps(content))
    settings = load_settings(config=str(tmp_path / "a.json"))
    assert [member.seed for member in settings.members] == [5, 6]
    assert settings.data.credit == content["data"]["credit"]


ALIASES = b"a0: &a0 [x, x]\n" + b"".join(
    b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(60)
)
BAD_FILES = {
    "'train' twice": b"train:\n  epochs: 3\ntrain:\n  loss: dice\n",
    "'epochs' twice": b"train:\n  epochs: 3\ntrain.epochs: 4\n",
    "Save it as UTF-8": "data: {credit: Zürich}".encode("cp1252"),
    "at line 2": b"train:\n  loss: 'dice",
    "too deeply": b"[" * 600,
    "100,000 values": ALIASES,
    "no settings file": bytes(2**20 + 1),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(message, tmp_path):
    (tmp_path / "a.yaml").write_bytes(BAD_FILES[message])
    with pytest.raises(InputError, match=message):
        load_settings(config=str(tmp_path / "a.yaml"))


@pytest.mark.parametrize("changes", [["members=7"], ["augment.folds=3"], ["augment.folds=6", "members=6"]])
def test_more_members_or_folds_mean_the_same_over_a_saved_config(changes, tmp_path):
    (tmp_path / "config.json").write_text(load("train.seed=2").model_dump_json())
    assert load_settings("default", str(tmp_path / "config.json"), changes) == load("train.seed=2", *changes)


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        (["train.epoch=3"], "no setting 'train.epoch'. Did you mean 'train.epochs'?"),
        (["threshold=0.3"], "Did you mean 'export.threshold'?"),
        (["trian.epochs=3"], "Did you mean 'train.epochs'?"),
        (["members.1.nett=unet"], "Did you mean 'members.1.net'?"),
        (["members.9.net=unet"], "numbered 0 to 3"),
        (["members=65"], "1 to 64 members"),
        (["train.learning_rate=0,001"], "train.learning_rate cannot be '0,001'"),
        (["train.learning_rate=nan"], "finite"),
        (["train.net=resnet18", "train.decoder=paper"], "no 2020 decoder"),
        (["train.net=unet", "train.weights=imagenet"], "no pretrained encoder"),
        (["train.fold=1"], "augment.folds is 1"),
        (["epochs"], "KEY=VALUE"),
        (["data.credit=Z\udcfcrich"], "not UTF-8"),
    ],
)
def test_bad_settings_name_the_key_and_the_fix(assignments, message):
    with pytest.raises(InputError) as error:
        load(*assignments)
    assert message in str(error.value)
    assert "\n" not in str(error.value)


def test_a_config_saved_by_0_1_0_keeps_its_recipe_over_a_preset(tmp_path):
    saved = load_settings("paper")
    lacking = {"members": {"__all__": {"frozen_stages", "keep"}}}
    (tmp_path / "config.json").write_text(saved.model_dump_json(exclude=lacking))
    assert load_settings("cpu", str(tmp_path / "config.json")) == saved
