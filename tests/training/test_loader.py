from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadseg.artifacts.dataset import Item
from roadseg.artifacts.schema import ROADS
from roadseg.artifacts.shards import Shard, ShardsManifest, open_versions, write_versions
from roadseg.data.splitting import fold_of_groups
from roadseg.errors import InputError
from roadseg.settings.training import AugmentSettings, Member
from roadseg.stages.augment import augment
from roadseg.tasks.roads import RoadTask
from roadseg.training.loader import DataLoader
from roadseg.training.samples import Samples


def item(group, road_share=0.1, role="main", size=(8, 8)):
    keys = {"height": size[0], "width": size[1], "class_shares": (road_share,)}
    return Item(name=group, role=role, group=group, digest=group, **keys)


def samples(folder, bands):
    return Samples(folder, bands, RoadTask(ROADS))


def test_batches_depend_only_on_seed_and_number(scene_shards):
    shards = ShardsManifest.read(scene_shards).training(0, "main")
    loader, again, other = (
        DataLoader(samples(scene_shards, 3), shards, Member(crop_px=64, seed=seed)) for seed in (0, 0, 1)
    )
    third = list(islice(loader.batches(0), 3))[2]
    np.testing.assert_array_equal(third[0], next(again.batches(2))[0])
    assert not np.array_equal(third[0], other.batch(2)[0])
    assert not np.array_equal(third[0], loader.batch(1)[0])


@pytest.mark.parametrize("jitter", ["full", "paper"])
@pytest.mark.parametrize(("size", "scale"), [((200, 150), 1), ((300, 300), 0.5), ((50, 70), 0.75)])
def test_masks_move_with_their_images(tmp_path, jitter, size, scale):
    rows, columns = np.indices(size)
    road = (((rows // 25 + columns // 40) % 2) * 255).astype(np.uint8)
    # The fourth band escapes the colour jitter, so it must equal the mask, to the 1/32 px of OpenCV's warps.
    write_versions(tmp_path, 0, np.dstack([road] * 5 + [np.full_like(road, 255)])[None])
    shard = Shard(number=0, item=item("a", size=size), fold=None)
    images, targets = DataLoader(
        samples(tmp_path, 4), [shard], Member(crop_px=64, scale=scale, jitter=jitter)
    ).batch(0)
    assert images.shape == (8, 64, 64, 4)
    assert np.abs(images[..., 3].astype(int) - targets[..., 0]).max() <= 255 / 32
    assert targets[..., 0].std() > 100
    assert targets[..., 1].min() == 255

    # Two bands take the same path through OpenCV as the target's two channels.
    write_versions(tmp_path, 0, np.dstack([road] * 3 + [np.full_like(road, 255)])[None])
    images, targets = DataLoader(
        samples(tmp_path, 2), [shard], Member(crop_px=64, scale=scale, jitter=jitter)
    ).batch(0)
    np.testing.assert_array_equal(images[..., 0], targets[..., 0])


@pytest.mark.parametrize(("jitter", "mixes"), [("full", True), ("paper", False)])
def test_pasted_boxes_bring_their_labels(tmp_path, jitter, mixes):
    for number, road in enumerate((0, 255)):
        write_versions(tmp_path, number, np.full((1, 64, 64, 3), (road, road, 255), np.uint8))
    shards = [Shard(number=n, item=item(str(n), size=(64, 64)), fold=None) for n in range(2)]
    images, targets = DataLoader(
        samples(tmp_path, 1), shards, Member(crop_px=64, batch_size=32, jitter=jitter)
    ).batch(0)
    np.testing.assert_array_equal(images[..., 0], targets[..., 0])
    mixed = np.ptp(targets[..., 0], axis=(1, 2)) > 0
    assert (mixed.any(), mixed.all()) == (mixes, False)


def test_validation_images_are_neither_warped_nor_trained_on(scene_shards):
    manifest = ShardsManifest.read(scene_shards)
    training, validation = manifest.training(0, "main"), manifest.validation(0)
    assert (len(training), len(validation), len(manifest.training(0, "additional"))) == (9, 3, 4)
    assert not {s.item.digest for s in training} & {s.item.digest for s in validation}
    assert len(open_versions(scene_shards, validation[0])) == 1
    original, warped = open_versions(scene_shards, training[0])
    assert not np.array_equal(original, warped)


@given(st.integers(5, 40), st.integers(0, 10), st.integers(2, 5), st.integers(0, 99))
def test_folds_are_even_and_all_have_road(roads, bare, folds, seed):
    items = [item(f"r{n}") for n in range(roads)] + [item(f"b{n}", 0) for n in range(bare)]
    settings = AugmentSettings(folds=folds, seed=seed)
    found = fold_of_groups(items, settings)
    assert found == fold_of_groups(items[::-1], settings)
    assert np.ptp(np.bincount(list(found.values()))) <= 1
    assert {fold for group, fold in found.items() if group[0] == "r"} == set(range(folds))


def test_one_image_cannot_be_split():
    items = [item("a"), item("b", role="additional")]
    with pytest.raises(InputError, match=r"augment\.validation_share=0"):
        fold_of_groups(items, AugmentSettings())
    assert fold_of_groups(items, AugmentSettings(validation_share=0)) == {}


def test_little_data_gets_fewer_folds_and_every_member_one_of_them(scene_shards, tmp_path):
    augment(scene_shards.with_name("dataset"), tmp_path / "shards", AugmentSettings(folds=20, variants=0))
    manifest = ShardsManifest.read(tmp_path / "shards")
    assert manifest.folds == 12
    for fold in range(20):
        assert (len(manifest.training(fold, "main")), len(manifest.validation(fold))) == (11, 1)
