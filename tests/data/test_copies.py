"""Copies of a picture never lie on both sides of the split, and unrelated pictures stay apart."""

import os
from collections import defaultdict
from functools import cache

import cv2
import numpy as np
import pytest
from tests.geo.files import save

from roadseg.artifacts.dataset import DatasetManifest, Item
from roadseg.data.demo_scenes import draw_scene
from roadseg.data.splitting import fold_of_groups
from roadseg.errors import InputError
from roadseg.settings.area import AreaSettings
from roadseg.settings.data import DataSettings
from roadseg.settings.training import AugmentSettings
from roadseg.stages.fetch import fetch

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # Its import would ask PyPI for a newer version.
import albumentations


@cache
def town(seed, rows=2, columns=2):
    rng = np.random.default_rng(seed)
    return np.vstack([np.hstack([draw_scene(rng)[0] for _ in range(columns)]) for _ in range(rows)])


def turned(image, degrees, zoom=1.0, border=cv2.BORDER_CONSTANT):
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
    return cv2.warpAffine(image, matrix, (width, height), borderMode=border)


def augmented(*transforms):
    return lambda image: albumentations.Compose(list(transforms), seed=0)(image=image)["image"]


def write(folder, pictures):
    for name, pixels in pictures.items():
        mask = np.zeros(pixels.shape[:2], np.uint8)
        mask[:, ::8] = 255
        save(folder / "images" / f"{name}.png", np.ascontiguousarray(pixels), compress_level=1)
        save(folder / "masks" / f"{name}.png", mask)
    return folder


def fetched(folder, pictures, additional=None, **settings):
    fetch(
        folder / "out",
        data=write(folder / "data", pictures),
        labels=None,
        additional=additional and write(folder / "more", additional),
        settings=DataSettings(**settings),
        area=AreaSettings(),
    )
    return DatasetManifest.read(folder / "out").items


def families(items):
    """For each group, the pictures that its items come from. A name starts with its picture's number."""
    found = defaultdict(set)
    for item in items:
        found[item.group].add(int(item.name.removeprefix("additional/").split("-")[0]))
    return sorted(map(sorted, found.values()))


def with_copies(count, copy, side=2):
    originals = {f"{n}-original": town(n, side, side) for n in range(count)}
    return originals | {f"{n}-copy": copy(town(n, side, side)) for n in range(count)}


COPIES = {
    "brighter": lambda image: cv2.convertScaleAbs(image, alpha=1.05),
    "turned a little": lambda image: turned(image, 5),
    "turned with black corners": lambda image: turned(image, 130),
    "flipped and turned with mirrored corners": lambda image: turned(image[::-1], 40, 1, cv2.BORDER_REFLECT),
    "resized and cropped": lambda image: cv2.resize(
        image[20:, :-20], (150, 150), interpolation=cv2.INTER_AREA
    ),
    "stretched and darker": lambda image: cv2.resize(image, (400, 200)) // 2,
    "zoomed": lambda image: turned(image, 0, 1.5),
    "sheared": augmented(albumentations.Affine(shear=(10, 10), p=1)),
    "in perspective": augmented(albumentations.Perspective(p=1)),
    "recoloured, noisy, blurred and compressed": augmented(
        albumentations.Rotate((15, 15), p=1),
        albumentations.ColorJitter((1.2, 1.2), (0.7, 0.7), hue=(0.3, 0.3), p=1),
        albumentations.GaussNoise((0.04, 0.04), p=1),
        albumentations.Blur((3, 3), p=1),
        albumentations.ImageCompression(quality_range=(40, 40), p=1),
    ),
}


@pytest.mark.parametrize("kind", COPIES)
def test_twenty_pictures_each_share_a_group_with_their_copy_alone(tmp_path, kind):
    assert families(fetched(tmp_path, with_copies(20, COPIES[kind]))) == [[n] for n in range(20)]


@pytest.mark.parametrize("overlap_px", [128, 64, 24])
def test_sliding_windows_share_a_group(tmp_path, overlap_px):
    starts = (0, 256 - overlap_px)
    crops = {
        f"{n}-{y}-{x}": town(n, 4, 4)[y : y + 256, x : x + 256]
        for n in range(5)
        for y in starts
        for x in starts
    }
    assert families(fetched(tmp_path, crops)) == [[n] for n in range(5)]


def test_near_copies_do_not_hide_far_ones(tmp_path):
    pictures = {
        f"{n}-{degrees}-{gain}": cv2.convertScaleAbs(turned(town(n), degrees), alpha=gain / 100)
        for n in range(3)
        for degrees in (0, 45)
        for gain in range(90, 102)
    }
    assert families(fetched(tmp_path, pictures)) == [[0], [1], [2]]


@pytest.mark.parametrize("kind", ["flipped and turned with mirrored corners", "resized and cropped"])
def test_all_tiles_of_a_picture_and_of_its_copy_share_a_group(tmp_path, kind):
    items = fetched(tmp_path, with_copies(4, COPIES[kind], side=3), tile_px=192)
    assert len(items) >= 20 and families(items) == [[n] for n in range(4)]


def test_an_additional_copy_joins_its_original_and_one_of_two_is_left_out(tmp_path):
    wide = town(9, 2, 4)
    main = {"0-a": town(0), "1-a": town(1), "2-left": wide[:, :256], "3-right": wide[:, 256:]}
    more = {"0-b": turned(town(0), 20), "4-b": town(4), "5-across": wide[:, 128:384]}
    assert families(fetched(tmp_path, main, more)) == [[0], [1], [2], [3], [4]]


def test_shared_fill_and_logos_group_nothing(tmp_path):
    pictures = {f"{n}-a": turned(town(n), 45, 0.6) for n in range(8)}
    for n in range(8, 16):
        pictures[f"{n}-a"] = town(n).copy()
        pictures[f"{n}-a"][:, 40:] = 255
    for n in range(16, 24):
        pictures[f"{n}-a"] = cv2.putText(town(n).copy(), "Maps 2024", (4, 248), 0, 0.8, (255, 255, 255), 2)
    for n in range(24, 26):
        pictures[f"{n}-a"] = np.full_like(town(0), 128)
    assert families(fetched(tmp_path, pictures)) == [[n] for n in range(26)]


def test_generated_scenes_stay_apart(tmp_path):
    assert len(families(fetched(tmp_path, {f"{n}-a": town(n, 1, 1) for n in range(200)}))) == 200


def test_windows_of_one_scene_are_split_into_strips_that_share_no_pixel(tmp_path):
    crops = {
        f"{y}-{x}": town(0, 3, 12)[y : y + 192, x : x + 192] for y in (0, 96, 192) for x in range(0, 1345, 96)
    }
    items = fetched(tmp_path / "once", crops)
    assert len(items) >= 0.7 * len(crops) and fold_of_groups(items, AugmentSettings())
    lefts = {(item.group, int(item.name.split("-")[1])) for item in items}
    assert all(abs(x - other_x) >= 192 for group, x in lefts for other, other_x in lefts if group != other)
    assert fetched(tmp_path / "again", crops) == items


def test_crops_that_all_overlap_are_refused_with_the_reason(tmp_path):
    items = fetched(tmp_path, {f"crop{x}": town(0)[:, x : x + 200] for x in (0, 25, 50)})
    with pytest.raises(InputError, match=r"3 items grouped with crop0 overlap.*validation_share=0"):
        fold_of_groups(items, AugmentSettings())


@pytest.mark.parametrize("seed", range(8))
def test_one_large_group_does_not_unbalance_the_split(seed):
    groups = ["large"] * 20 + [f"small{n}" for n in range(20)]
    items = [
        Item(name=str(n), role="main", group=group, digest="", height=8, width=8, class_shares=(0.1,))
        for n, group in enumerate(groups)
    ]
    held = fold_of_groups(items, AugmentSettings(validation_share=0.2, seed=seed))
    assert sum(group in held for group in groups) == 8
    folds = fold_of_groups(items, AugmentSettings(folds=2, seed=seed))
    assert sum(folds[group] for group in groups) == 20
