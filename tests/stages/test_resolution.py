"""A model meets imagery at the scale that it was trained on, or the user is asked for what is missing."""

import json
import shutil
from functools import partial

import numpy as np
import pytest
from tests.local.commands import in_process
from tests.servers import maps
from tests.servers.loopback import Loopback
from tests.servers.town import bbox, generated_town
from tests.stubs import load_maps, noise, red_channel, save_geotiff, save_model, save_png

from roadseg.artifacts.dataset import DatasetManifest
from roadseg.artifacts.run import RunManifest
from roadseg.data.files.listing import find_images
from roadseg.errors import InputError
from roadseg.geo.opening import open_raster
from roadseg.settings.loading import load_settings
from roadseg.stages.fingerprint import fingerprint

ASKS = "--model-resolution METRES"


def roadseg(*arguments):
    return in_process(list(map(str, arguments)))


@pytest.fixture
def sides(monkeypatch, tmp_path):
    """The side of each image that a network is shown."""
    seen = []

    def network(images):
        seen.append(images.shape[1])
        return red_channel(images)

    monkeypatch.setattr("roadseg.stages.predict.load_predictor", lambda *_: network)
    monkeypatch.chdir(tmp_path)
    return seen


def predict(model, images, *flags):
    roadseg("predict", "--model", model, "--images", images, "--out=out", "--set=predict.tta=none", *flags)


def save_run(folder, *resolutions):
    names = tuple(map(str, range(len(resolutions))))
    for name, resolution_m in zip(names, resolutions, strict=True):
        save_model(folder / name, resolution_m)
    RunManifest(members=names, weights=(1 / len(names),) * len(names), thresholds={}, credits=()).write(
        folder
    )
    return folder


def save_training(folder, placed):
    """Four pairs, of which the first `placed` have a georeference of 0.5 m."""
    mask = np.zeros((64, 64), np.uint8)
    mask[20:30] = 255
    for number in range(4):
        image = noise(64, 64, 3, seed=number)
        if number < placed:
            save_geotiff(folder / f"images/{number}.tif", image)
        else:
            save_png(folder / f"images/{number}.png", image)
        save_png(folder / f"masks/{number}.png", mask)
    return str(folder)


@pytest.mark.parametrize(("pixel_m", "side"), [(0.15, 48), (0.6, 192), (1.2, 384)])
def test_a_model_of_plain_pictures_asks_and_then_sees_its_own_scale(tmp_path, sides, pixel_m, side):
    model = save_model(tmp_path / "model")
    save_png(tmp_path / "in/a.png", noise(32, 32, 3))
    save_geotiff(tmp_path / "in/b.tif", noise(96, 96, 3), pixel_m)
    with pytest.raises(InputError, match=rf"b\.tif has pixels of {pixel_m} m.*{ASKS}"):
        predict(model, "in")
    assert not sides
    predict(model, "in", "--model-resolution=0.3")
    assert sorted(sides) == [32, side] and load_maps("out")["b"].shape == (96, 96)


def test_a_shard_asks_too(tmp_path, sides):
    with pytest.raises(InputError, match=ASKS):
        predict(save_model(tmp_path / "m"), save_geotiff(tmp_path / "a.tif", noise(32, 32, 3)), "--part=0/1")


def test_the_given_resolution_is_for_the_members_that_lack_one(tmp_path, sides):
    scene = save_geotiff(tmp_path / "a.tif", noise(96, 96, 3))
    predict(save_run(tmp_path / "mixed", 1, None), scene, "--model-resolution=0.25")
    assert sides == [48, 192]
    known = save_run(tmp_path / "known", 0.2986)
    predict(known, scene, "--model-resolution=0.3")
    with pytest.raises(InputError, match=r"training data has pixels of 0\.299 m"):
        predict(known, scene, "--model-resolution=0.6")


def test_plain_pictures_can_be_given_their_pixel_size(tmp_path, sides):
    model, picture = save_model(tmp_path / "model", 0.5), save_png(tmp_path / "a.png", noise(96, 96, 3))
    predict(model, picture)
    predict(model, picture, "--image-resolution=1")
    assert sides == [96, 192] and load_maps("out")["a"].shape == (96, 96)
    with pytest.raises(InputError, match=ASKS):
        predict(save_model(tmp_path / "unknown"), picture, "--image-resolution=1")
    with pytest.raises(InputError, match="none of the images"):
        predict(model, save_geotiff(tmp_path / "b.tif", noise(32, 32, 3)), "--image-resolution=1")


def test_a_run_s_settings_supply_the_model_s_resolution_but_not_other_pictures(tmp_path, sides):
    run = save_run(tmp_path / "run", None)
    (run / "config.json").write_text(
        json.dumps({"predict": {"model_resolution_m": 1, "image_resolution_m": 2}})
    )
    predict(run, save_geotiff(tmp_path / "a.tif", noise(96, 96, 3)))
    predict(run, save_png(tmp_path / "b.png", noise(96, 96, 3)))
    assert sides == [48, 96]


def test_a_run_without_its_config_predicts_with_the_defaults(tmp_path, sides):
    image = noise(32, 32, 3)
    predict(save_run(tmp_path / "run", None), save_png(tmp_path / "a.png", image))
    np.testing.assert_array_equal(load_maps("out")["a"], image[..., 0])


@pytest.mark.parametrize(
    ("placed", "assignments", "message"),
    [
        (0, [], ASKS),
        (1, [], ASKS),
        (2, [], None),
        (4, [], None),
        (0, ["data.resolution_m=0.3"], None),
        (0, ["predict.model_resolution_m=0.3"], None),
        (0, ["predict.model_resolution_m=0.03"], "8 times coarser"),
        (4, ["predict.model_resolution_m=0.3"], "training data has pixels of 0.5 m"),
        (4, ["members.1.model=earlier"], ASKS),
        (4, ["members.1.model=earlier", "predict.model_resolution_m=0.3"], None),
    ],
)
@pytest.mark.parametrize("form", ["folder", "zip", "dataset"])
def test_a_run_learns_in_its_first_step_whether_its_test_scene_has_a_scale(
    tmp_path, monkeypatch, form, placed, assignments, message
):
    monkeypatch.chdir(tmp_path)
    save_model(tmp_path / "earlier")
    data = save_training(tmp_path / "training", placed)
    if form == "zip":
        data = shutil.make_archive("training", "zip", data)
    elif form == "dataset":
        data = roadseg("fetch", "--data", data, "--out=dataset").strip()
    test = str(save_geotiff(tmp_path / "test.tif", noise(32, 32, 3)))
    check = partial(fingerprint, load_settings(assignments=assignments), data=data, test=test)
    if message:
        with pytest.raises(InputError, match=message):
            check()
    else:
        assert check().members


def test_training_pictures_can_be_given_their_pixel_size(tmp_path):
    data, told = save_training(tmp_path / "training", 0), "data.resolution_m=1.2"
    roadseg("fetch", "--data", data, "--set", told, "--out", tmp_path / "dataset")
    manifest = DatasetManifest.read(tmp_path / "dataset")
    assert (manifest.imagery.resolution_m, manifest.items[0].width) == (1.2, 64)
    report = fingerprint(load_settings(assignments=[told]), data=data).report
    assert report.settings.graph.assumed_resolution_m == 1.2


@pytest.mark.parametrize(
    ("flags", "fetched_m"),
    [
        ([], 2),
        (["--config", load_settings().model_dump_json()], 2),
        (["--config", '{"area": {"resolution_m": 0.5}}'], 0.5),
        (["--set=area.resolution_m=0.5"], 0.5),
    ],
    ids=["unset", "saved file", "own file", "assigned"],
)
def test_an_area_is_fetched_only_once_its_scale_is_known(tmp_path, flags, fetched_m):
    command = ["gather", "--model", save_model(tmp_path / "model"), "--out", tmp_path / "images", *flags]
    with Loopback(partial(maps.arcgis_export, generated_town())) as naip:
        command += [f"--set=area.bbox={','.join(map(str, bbox(40, 40, 360, 360)))}"]
        command += [f"--set=area.url={naip.url}/ImageServer/exportImage"]
        with pytest.raises(InputError, match=ASKS):
            roadseg(*command)
        assert not naip.calls
        roadseg(*command, "--model-resolution=2")
    with find_images(tmp_path / "images") as (file,), open_raster(file.uri) as raster:
        assert raster.grid.resolution_m == pytest.approx(fetched_m, rel=0.01)
