import numpy as np
import pytest
from tests.local.commands import in_process
from tests.tasks import shapes

from roadseg.artifacts.dataset import Item
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.shards import ShardsManifest
from roadseg.data.demo_scenes import write_scenes
from roadseg.data.inheritance import ground_of, seen_groups
from roadseg.errors import InputError
from roadseg.settings.loading import load_settings

pytestmark = pytest.mark.usefixtures("keras")
SHORT = [
    "train.epochs=1",
    "train.epoch_steps=2",
    "train.crop_px=64",
    "train.batch_size=2",
    "train.minutes=0.01",
]


def command(name, *settings, **options):
    flags = [f"--{key.removesuffix('_')}={value}" for key, value in options.items()]
    return in_process([name, *flags, *(f"--set={key}" for key in settings)])


def stages(folder, data, *train_keys, fetch=(), **start):
    command("fetch", *fetch, data=data, out=folder / "dataset", **start)
    command("augment", "augment.variants=0", dataset=folder / "dataset", out=folder / "shards", **start)
    command("train", *SHORT, *train_keys, shards=folder / "shards", out=folder / "model", **start)
    return ModelManifest.read(folder / "model")


def weights(folder):
    from roadseg.models.saving import load_network

    network = load_network(folder, ModelManifest.read(folder).architecture)
    return [weight.numpy() for weight in network.trainable_weights]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    write_scenes(folder, pairs=6, test_images=0, seed=0)
    described = ["data.bands=3,2,1", "data.resolution_m=0.5", "data.credit=First"]
    stages(folder, folder / "training", "train.net=unet", "train.scale=0.5", "train.seed=7", fetch=described)
    return folder


def test_a_run_goes_on_from_the_earlier_weights_and_validates_on_new_images_only(first, tmp_path):
    write_scenes(tmp_path, pairs=9, test_images=0, seed=0)
    earlier, start = ModelManifest.read(first / "model"), {"from_": first / "model"}
    model = stages(
        tmp_path, tmp_path / "training", "train.learning_rate=1e-6", fetch=["data.resolution_m=1"], **start
    )
    assert (model.architecture.net, model.architecture.scale, model.imagery.bands) == ("unet", 1, (3, 2, 1))
    assert model.inherited == earlier.trained_on and "First" in model.credits
    shards = ShardsManifest.read(tmp_path / "shards")
    assert {shard.item.digest for shard in shards.shards} > set(earlier.trained_on)
    assert (validated := shards.validation(0)) and not {s.item.digest for s in validated} & set(
        earlier.trained_on
    )
    for new, old in zip(weights(tmp_path / "model"), weights(first / "model"), strict=True):
        np.testing.assert_allclose(new, old, atol=1e-3)

    command(
        "augment",
        "augment.validation_share=0.5",
        "augment.variants=0",
        dataset=tmp_path / "dataset",
        out=tmp_path / "s",
    )
    with pytest.raises(InputError, match="has trained on the validation image"):
        command("train", shards=tmp_path / "s", out=tmp_path / "m", **start)


def test_other_labels_get_a_new_head(first, tmp_path):
    data = shapes.write_classes(tmp_path / "data", range(4))
    table = [f"data.classes={tmp_path / 'classes.csv'}"]
    stages(tmp_path, data, "train.learning_rate=1e-6", fetch=table, from_=first / "model")
    new, old = weights(tmp_path / "model"), weights(first / "model")
    assert new[-1].shape == (3,)
    for own, other in zip(new[:-2], old[:-2], strict=True):
        np.testing.assert_allclose(own, other, atol=1e-3)


def test_ground_that_was_trained_on_is_known_under_other_pixels(first):
    def tile(name, west):
        corners = [(west, 0), (west + 0.01, 0), (west + 0.01, 0.01), (west, 0.01)]
        return Item(
            name=name,
            role="main",
            group=name,
            digest=name,
            height=8,
            width=8,
            class_shares=[1],
            corners=corners,
        )

    ground = ground_of([tile("a", 0)], ground_of([tile("b", 0.05)]))
    model = ModelManifest.read(first / "model").model_copy(update={"ground": ground})
    assert seen_groups([tile("c", 0.005), tile("d", 0.01), tile("e", 0.055)], [model]) == {"c", "e"}


def test_a_network_of_one_s_own_is_refused():
    with pytest.raises(InputError, match="no effect on a member with start_from"):
        load_settings(assignments=["start_from=run", "train.net=resnet18"])
