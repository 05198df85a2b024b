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
    ],
)
def test_settings_files_as_people_save_them(content, tmp_path):
    (tmp_path / "settings").write_bytes(content)
    assert load_settings(config=str(tmp_path / "settings")) == load("train.epochs=3", "train.loss=dice")


def test_a_key_given_twice_in_a_file_is_refused(tmp_path):
    (tmp_path / "a.yaml").write_text("train:\n  epochs: 3\ntrain:\n  loss: dice\n")
    with pytest.raises(InputError, match="'train' twice"):
        load_settings(config=str(tmp_path / "a.yaml"))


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
    ],
)
def test_bad_settings_name_the_key_and_the_fix(assignments, message):
    with pytest.raises(InputError) as error:
        load(*assignments)
    assert message in str(error.value)
    assert "\n" not in str(error.value)
