import itertools
import json
import shutil

import numpy as np
import pytest
import shapely
from PIL import Image
from tests.geo.files import (
    line,
    photo,
    place,
    read_image,
    road,
    save,
    save_geojson,
    save_mosaic,
    save_pairs,
    save_tiff,
    utm_grid,
    whole,
)

from roadseg import storage
from roadseg.artifacts.dataset import CONTACT_SHEET, SUMMARY, DatasetManifest, read_sample
from roadseg.data.dataset import building
from roadseg.data.files.listing import find_images
from roadseg.data.labels.opening import open_labels
from roadseg.errors import InputError
from roadseg.settings.area import AreaSettings
from roadseg.settings.data import DataSettings
from roadseg.stages.check_images import check_images
from roadseg.stages.fetch import fetch

pytest_plugins = ["tests.servers.gcs"]


class Fetched:
    def __init__(self, out, data, labels=None, additional=None, **settings):
        fetch(
            out,
            data=data,
            labels=labels,
            additional=additional,
            settings=DataSettings(**settings),
            area=AreaSettings(),
        )
        self.folder = out
        self.manifest = DatasetManifest.read(out)
        self.items = {item.name: item for item in self.manifest.items}
        self.summary = json.loads(storage.read_bytes(storage.join(out, SUMMARY)))

    def sample(self, name):
        return read_sample(self.folder, self.items[name])


@pytest.fixture
def data(tmp_path):
    return tmp_path / "données brutes"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def diagonal(path, height, width, transform=None):
    return save_geojson(path, line(utm_grid(height, width, transform), (0, 0), (width, height)))


def test_pairs_go_by_name_whatever_the_case_format_and_size(data, out):
    for number, (image, mask) in enumerate(
        [("b.PNG", "B.bmp"), ("e\u0301.tif", "é.png"), ("c.png", "c_mask.png")]
    ):
        save(data / "Training" / "Images" / image, photo(48 + 4 * number, seed=number))
        save(data / "Training" / "GroundTruth" / mask, np.roll(road(48 + 4 * number), number))
    (data / "Training" / "Images" / "._b.PNG").write_text("junk")
    fetched = Fetched(out, data)
    for number, name in enumerate("béc"):
        image, mask, valid = fetched.sample(name)
        assert np.array_equal(image, photo(48 + 4 * number, seed=number)) and valid is None
        assert np.array_equal(mask, np.roll(road(48 + 4 * number), number))
    assert fetched.items["b"].class_shares[0] == pytest.approx(road().mean() / 255)
    assert fetched.summary["main"]["groups"] == 3 and Image.open(out / CONTACT_SHEET).width > 600


def test_a_zip_a_bucket_and_an_earlier_dataset_give_the_folders_dataset(tmp_path, data, out, gcs):
    expected = Fetched(out, save_pairs(data)).manifest
    archive = shutil.make_archive(tmp_path / "all", "zip", tmp_path, data.name)
    for name in storage.list_files(data):
        storage.put_file(data / name, f"{gcs.root}/data/{name}")
    assert Fetched(tmp_path / "from-zip", archive).manifest == expected
    assert Fetched(f"{gcs.root}/out", f"{gcs.root}/data").manifest == expected
    assert Fetched(tmp_path / "again", out).manifest == expected
    save(data / "masks" / "sat_0.png", road()[::-1])
    assert Fetched(out, data).manifest.digest != expected.digest


def test_all_problems_are_listed_at_once_by_the_users_paths(tmp_path, data, out):
    save_pairs(data, 8)
    (data / "masks" / "sat_0.png").unlink()
    (data / "images" / "sat_1.png").unlink()
    save(data / "masks" / "sat_2.png", road(40))
    for path in (data / "images" / "sat_3.png", data / "masks" / "sat_3.png"):
        path.write_bytes(path.read_bytes()[:-40])
    save(data / "images" / "sat_4.jpg", photo())
    save(data / "masks" / "sat_5.png", np.maximum(road(), np.roll(road(), 9) // 2))
    (data / "images" / "sat_6.png").rename(data / "images" / "sat_6.heic")
    with pytest.raises(InputError) as refusal:
        Fetched(out, shutil.make_archive(tmp_path / "all", "zip", data))
    for problem in (
        "images/sat_0.png has no mask",
        "masks/sat_1.png has no image",
        "masks/sat_2.png has 64 x 40 pixels",
        "images/sat_3.png is cut off",
        "masks/sat_3.png is cut off",
        "images/sat_4.png have the same name",
        "masks/sat_5.png has several classes",
        "images/sat_6.heic is not in an image format",
    ):
        assert f"all.zip/{problem}" in str(refusal.value)
    assert "8 problems" in str(refusal.value) and not storage.list_files(out)


def test_one_image_is_not_paired_with_a_mask_of_another_name(data, out):
    save(data / "images" / "a.png", photo())
    save(data / "masks" / "b.png", road())
    with pytest.raises(InputError, match=r"a\.png has no mask"):
        Fetched(out, data)
    assert list(Fetched(out, data / "images" / "a.png", data / "masks" / "b.png").items) == ["a"]


@pytest.mark.parametrize(
    ("mask", "cause"), [(0 * road(), "no road at all"), (~(road() & road()[::-1]), "look inverted")]
)
def test_sets_without_roads_or_of_little_else_are_refused(data, out, mask, cause):
    save(data / "images" / "a.png", photo())
    save(data / "labels" / "a.png", mask)
    with pytest.raises(InputError, match=cause):
        Fetched(out, data)


def test_ignored_pixels_are_invalid_also_when_the_dataset_gives_labels(data, out):
    mask = road() // 255
    mask[40:] = 255
    save(data / "images" / "a.png", photo())
    save(data / "masks" / "a.png", mask)
    sample = Fetched(out, data, ignore_value=255).sample("a")
    assert np.array_equal(sample.valid, mask != 255) and np.array_equal(sample.mask > 0, mask == 1)
    with open_labels(out, DataSettings()) as labels, labels.open("a") as again:
        assert np.array_equal(whole(again)[1], sample.valid)


def test_copies_share_a_group_across_roles(tmp_path, data, out):
    save_pairs(data, 4)
    more = save_pairs(tmp_path / "more", 3, first_seed=10)
    shutil.copy(data / "images" / "sat_0.png", data / "images" / "sat_1.png")
    (more / "images" / "sat_0.png").unlink()
    save(more / "images" / "sat_0.jpg", photo(seed=2)[::-1], quality=90)
    fetched = Fetched(out, data, additional=more)
    assert fetched.summary["duplicates"] == [["sat_0", "sat_1"], ["sat_2", "additional/sat_0"]]
    assert fetched.items["additional/sat_0"].group == "sat_2"
    assert len({item.group for item in fetched.items.values()}) == 5


def test_a_scene_is_cut_into_tiles_that_make_it_up(tmp_path, data, out):
    scene = save_tiff(data / "scene.tif", photo(128, 192, bands=5))
    roads = diagonal(data / "roads.geojson", 128, 192)
    fetched = Fetched(out, scene, roads, tile_px=64, bands="1,2,3,5")
    tiles = [[fetched.sample(f"scene_y{top}_x{left}").image for left in (0, 64, 128)] for top in (0, 64)]
    assert np.array_equal(
        np.vstack([np.hstack(row) for row in tiles]), photo(128, 192, bands=5)[..., [0, 1, 2, 4]]
    )
    assert fetched.summary["main"]["groups"] == 6
    assert fetched.manifest.imagery.resolution_m == pytest.approx(0.5, abs=0.001)
    assert Fetched(tmp_path / "folder", data, tile_px=64, bands="1,2,3,5").manifest == fetched.manifest


def test_one_vector_file_labels_the_images_that_it_covers(data, out):
    for name, east in (("a", 0), ("overlaps a", 20), ("abuts", 52), ("far", 5000)):
        save_tiff(data / "images" / f"{name}.tif", photo(64, 64, seed=east), place(east))
    save_tiff(data / "images" / "coarse.tif", photo(32, 32, seed=1), place(100, pixel_m=1))
    save_geojson(data / "labels" / "roads.geojson", line(utm_grid(64, 64), (0, 32), (300, 32)))
    fetched = Fetched(out, data)
    assert {name: item.group for name, item in fetched.items.items()} == {
        "a": "a", "abuts": "abuts", "coarse": "coarse", "overlaps a": "a"
    }  # fmt: skip
    assert {(item.height, item.class_shares[0]) for item in fetched.items.values()} == {(64, 0.25)}
    assert fetched.summary["dropped_names"] == {"not covered by the labels": ["far.tif"]}
    with pytest.raises(InputError, match="miss far"):
        Fetched(out, data / "images" / "far.tif", data / "labels")


def test_overlapping_chips_are_split_by_area_and_share_no_ground_across_groups(tmp_path, data, out):
    for n in range(24):
        save_tiff(data / f"chip{n}.tif", photo(32, 32, seed=n), place(8 * n))
        save_tiff(tmp_path / "more" / f"chip{n}.tif", photo(32, 64, seed=100 + n), place(8 * n + 3, 5))
    for folder in (data, tmp_path / "more"):
        save_geojson(folder / "roads.geojson", line(utm_grid(32, 32), (0, 16), (500, 16)))
    fetched = Fetched(out, data, additional=tmp_path / "more")
    assert fetched.summary["main"]["groups"] == 8 and fetched.summary["main"]["items"] == 17
    assert len(list(out.glob("masks/**/*.png"))) == len(fetched.items)
    for first, second in itertools.combinations(fetched.items.values(), 2):
        if first.role == "main" and first.group != second.group:
            own, other = shapely.Polygon(first.corners), shapely.Polygon(second.corners)
            assert own.intersection(other).area < own.area / 1000


def test_a_missing_mask_is_not_replaced_by_the_only_one(data, out):
    save_tiff(data / "images" / "a.tif", photo())
    save_tiff(data / "images" / "b.tif", photo(seed=1))
    save_tiff(data / "masks" / "a.tif", road())
    with pytest.raises(InputError, match=r"b\.tif has no mask"):
        Fetched(out, data)


def test_an_outline_beside_the_folders_labels_nothing(data, out):
    save_tiff(save_pairs(data) / "unlabelled" / "scene.tif", photo(seed=9))
    diagonal(data / "outline.geojson", 48, 64)
    assert list(Fetched(out, data).items) == ["sat_0", "sat_1", "sat_2"]


def test_tiles_without_imagery_or_labels_are_left_out(data, out):
    pixels = photo(64, 256)
    pixels[:, :80] = 0
    save_tiff(data / "scene.tif", pixels, nodata=0)
    diagonal(data / "roads.geojson", 50, 170)
    fetched = Fetched(out, data, tile_px=64)
    assert fetched.summary["dropped"] == {
        "almost all nodata or ignored": 1,
        "beyond the extent of the labels": 1,
    }
    assert fetched.sample("scene_y0_x64").valid.mean() == 0.75


def test_deep_images_share_one_scale_that_prediction_repeats(data, out):
    for name, gain in (("dark", 3), ("bright", 9)):
        save_tiff(data / "images" / f"{name}.tif", photo() * np.uint16(gain))
        save(data / "masks" / f"{name}.png", road())
    fetched = Fetched(out, data)
    dark = fetched.sample("dark").image
    assert dark.max() < 100 and fetched.sample("bright").image.max() == 255
    assert np.array_equal(read_image(data / "images" / "dark.tif", **dict(fetched.manifest.imagery))[0], dark)


def test_too_many_tiles_are_refused_before_cutting(data, out, monkeypatch):
    monkeypatch.setattr(building, "MAX_TILES", 2)
    with pytest.raises(InputError, match="would make 3 tiles"):
        Fetched(out, save_pairs(data))


def test_deepglobe(data, out):
    for seed, name in enumerate(("train/104", "train/9", "valid/7")):
        save(data / f"{name}_sat.jpg", photo(seed=seed))
    for name in ("104", "9"):
        save(data / "train" / f"{name}_mask.png", np.dstack([road()] * 3))
    fetched = Fetched(out, data)
    assert list(fetched.items) == ["9_sat", "104_sat"] and "DeepGlobe" in fetched.manifest.credits[0]
    assert fetched.summary["dropped_names"] == {"no labels lie with it": ["valid/7_sat.jpg"]}


@pytest.mark.parametrize(("images", "masks"), [("{}/sat", "{}/map"), ("tiff/{}", "tiff/{}_labels")])
def test_massachusetts(data, out, images, masks):
    for seed, part in enumerate(("train", "val", "test")):
        pixels = photo(96, 96, seed)
        pixels[48:] = 255
        save(data / images.format(part) / f"1007866{seed}_15.tiff", pixels)
        save(data / masks.format(part) / f"1007866{seed}_15.tif", road(96, 96))
    fetched = Fetched(out, data)
    assert list(fetched.items) == ["10078660_15", "10078661_15"] and "Mnih" in fetched.manifest.credits[0]
    assert fetched.sample("10078660_15").valid.mean() == 0.5
    assert fetched.summary["dropped"] == {"in a test folder": 1}


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        (
            "PS-RGB/SN3_roads_train_AOI_2_Vegas_PS-RGB_img",
            "geojson_roads/SN3_roads_train_AOI_2_Vegas_geojson_roads_img",
        ),
        (
            "RGB-PanSharpen/RGB-PanSharpen_AOI_2_Vegas_img",
            "geojson/spacenetroads/spacenetroads_AOI_2_Vegas_img",
        ),
        (
            "PS-RGB/SN5_roads_train_AOI_7_Moscow_PS-RGB_chip",
            "geojson_roads_speed/SN5_roads_train_AOI_7_Moscow_geojson_roads_speed_chip",
        ),
    ],
)
def test_spacenet(data, out, images, labels):
    for number in (1, 2, 10):
        save_tiff(
            data / "AOI" / f"{images}{number}.tif", photo(seed=number) * np.uint16(7), place(100 * number)
        )
    save_tiff(data / "AOI" / "PAN" / "SN3_roads_train_AOI_2_Vegas_PAN_img1.tif", photo(bands=1))
    diagonal(data / "AOI" / f"{labels}1.geojson", 48, 64, place(100))
    save_geojson(data / "AOI" / f"{labels}10.geojson")
    fetched = Fetched(out, data, credit="Us")
    assert [item.class_shares[0] > 0 for item in fetched.items.values()] == [True, False]
    assert fetched.summary["dropped"] == {"no labels lie with it": 1, "published without labels": 1}
    assert [credit[:8] for credit in fetched.manifest.credits] == ["Us", "SpaceNet"]


def test_the_real_data(real_data, out):
    geo = real_data / "geo"
    assert Fetched(out, geo / "vegas.tif", geo / "vegas.geojson").summary["main"]["groups"] == 9
    fetched = Fetched(out, real_data / "competition")
    assert len(fetched.items) == 80 and fetched.sample(next(iter(fetched.items))).mask.max() == 237


def test_test_images_are_all_checked(data, out):
    for name in ("a_1.jpg", "b_01.png", "c_2.jpg"):
        path = save(data / name, photo())
        if path.suffix == ".jpg":
            path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match=r"(?s)a_1\.jpg is cut off.*c_2\.jpg is cut off"):
        check_images(data, out, DataSettings())


def test_the_images_artifact_stands_alone(tmp_path, data, out):
    save(data / "test" / "deep" / "test_1.PNG", photo())
    save_tiff(data / "tiles" / "0.tif", photo(seed=1))
    save_mosaic(data / "test" / "all.vrt", ["../tiles/0.tif"], 48, 64)
    check_images(data / "test", out, DataSettings())
    shutil.rmtree(data)
    with find_images(out) as files:
        assert [file.name for file in files] == ["all", "test_1"]
        assert np.array_equal([read_image(file.uri)[0] for file in files], [photo(seed=1), photo()])
    check_images(None, out, DataSettings())
    with find_images(out) as files:
        assert files == []


def test_labels_that_really_are_mostly_road_can_be_used(data, tmp_path):
    save(data / "images" / "a.png", photo())
    save(data / "labels" / "a.png", ~(road() & road()[::-1]) // 255)
    first = Fetched(tmp_path / "first", data, max_road_share=1)
    assert Fetched(tmp_path / "again", first.folder).items["a"].class_shares[0] == 0.875
    scene = save_tiff(tmp_path / "scene.tif", photo(20, 64))
    roads = save_geojson(tmp_path / "roads.geojson", line(utm_grid(20, 64), (-9, 10), (99, 10)))
    assert Fetched(tmp_path / "drawn", scene, roads).items["scene"].class_shares[0] == 0.8
