import shutil
import subprocess
import tracemalloc

import numpy as np
import pytest
import rasterio
from tests.stubs import load_maps, noise, red_channel, save_geotiff, save_model, save_png

from roadseg.artifacts.predictions import PredictionsManifest
from roadseg.artifacts.review import read_review
from roadseg.artifacts.run import RunManifest
from roadseg.errors import InputError
from roadseg.geo.imagery import Imagery
from roadseg.prediction.sources import open_predictions
from roadseg.settings.prediction import PredictSettings
from roadseg.stages.predict import predict

pytest_plugins = ["tests.servers.gcs"]
SMALL = PredictSettings(window_px=256, overlap_px=32)


@pytest.fixture
def batches(monkeypatch):
    """Stands in for the networks, and lists the batches' shapes. A model's folder name picks its stub."""
    seen = []
    stubs = {
        "green": lambda images: red_channel(images[..., 1:]),
        "windowed": lambda images: (
            red_channel(images) * np.linspace(0, 1, images.shape[1], dtype="f4")[:, None, None]
        ),
        "broken": lambda images: 1 / 0,
    }

    def load(folder, architecture, activation, device):
        return lambda images: seen.append(images.shape) or stubs.get(folder.name, red_channel)(images)

    monkeypatch.setattr("roadseg.stages.predict.load_predictor", load)
    return seen


def test_each_map_has_its_images_size_and_the_models_thresholds(tmp_path, batches):
    images = {"a_2": noise(300, 300, 3), "a_10": noise(400, 608, 3), "é b": noise(20, 20, 3) // 128}
    for name, image in images.items():
        save_png(tmp_path / "in" / name / f"{name}.png", image)
    model = save_model(tmp_path / "model", thresholds={"patch": 0.3, "pixel": 0.6}, credits=("NAIP",))
    predict(model, tmp_path / "in", tmp_path / "out", SMALL)
    maps = load_maps(tmp_path / "out")
    assert list(maps) == list(images)
    for name, image in images.items():
        np.testing.assert_array_equal(maps[name], image[..., 0])  # Even where the highest value is 1.
    with open_predictions(tmp_path / "out") as found:
        assert (found.thresholds["patch"], found.thresholds["pixel"], found.credits) == (0.3, 0.6, ("NAIP",))


def test_nodata_stays_nodata_and_is_not_predicted(tmp_path, batches):
    image = noise(700, 1200, 3) | 1
    image[:, 300:] = 0
    scene = save_geotiff(tmp_path / "scene.tif", image, nodata=0)
    predict(save_model(tmp_path / "model", 0.5), scene, tmp_path / "out", SMALL)
    with rasterio.open(tmp_path / "out/maps/scene.tif") as found, rasterio.open(scene) as source:
        assert (found.crs, found.transform, found.shape) == (source.crs, source.transform, source.shape)
        assert found.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert found.overviews(1)
        np.testing.assert_array_equal(found.read(1), image[..., 0])
        np.testing.assert_array_equal(found.read_masks(1) > 0, image[..., 0] > 0)
    assert sum(shape[0] for shape in batches) == 3 * 2  # Of 3 x 6 windows.


def test_the_network_sees_its_own_resolution(tmp_path, batches):
    scene = save_geotiff(tmp_path / "scene.tif", noise(400, 300, 3), pixel_m=0.25)
    predict(save_model(tmp_path / "model", 0.5), scene, tmp_path / "out", SMALL)
    assert batches == [(1, 200, 150, 3)]
    assert load_maps(tmp_path / "out")["scene"].shape == (400, 300)
    with pytest.raises(InputError, match="8 times coarser"):
        predict(save_model(tmp_path / "fine", 0.02), scene, tmp_path / "refused", SMALL)


@pytest.mark.parametrize("count", [2, 7])
def test_parts_stack_to_the_whole(tmp_path, batches, count):
    save_geotiff(tmp_path / "in/large.tif", noise(3300, 90, 3), pixel_m=0.35)
    save_png(tmp_path / "in/small.png", noise(50, 50, 3))
    model = save_model(tmp_path / "windowed", 0.5)
    predict(model, tmp_path / "in", tmp_path / "whole", SMALL)
    for index in range(count):
        predict(model, tmp_path / "in", tmp_path / str(index), SMALL, part=(index, count))
    parts = [load_maps(tmp_path / str(index), part=True) for index in range(count)]
    for name, whole in load_maps(tmp_path / "whole").items():
        np.testing.assert_array_equal(np.vstack([part[name] for part in parts if name in part]), whole)
    with pytest.raises(InputError, match="one shard"):
        load_maps(tmp_path / "0")


def test_a_run_predicts_with_its_weights_and_thresholds(tmp_path, batches):
    members = ("red", "green", "broken")
    for name in members:
        save_model(tmp_path / "run" / name)
    run = RunManifest(
        members=members, weights=(0.75, 0.25, 0), thresholds={"patch": 0.4, "pixel": 0.45}, credits=()
    )
    run.write(tmp_path / "run")
    image = noise(64, 64, 3)
    predict(tmp_path / "run", save_png(tmp_path / "a.png", image), tmp_path / "out", SMALL)
    assert np.abs(load_maps(tmp_path / "out")["a"] - image[..., :2] @ [0.75, 0.25]).max() <= 0.5
    assert PredictionsManifest.read(tmp_path / "out").thresholds["patch"] == 0.4
    assert read_review(tmp_path / "out")[0].disagreement > 0


def test_a_failure_publishes_nothing(tmp_path, batches):
    for index in range(3):
        save_png(tmp_path / f"in/{index}.png", noise(40, 40, 3))
    with pytest.raises(ZeroDivisionError):
        predict(save_model(tmp_path / "broken"), tmp_path / "in", tmp_path / "out", SMALL)
    assert not list((tmp_path / "out").rglob("*.*"))


@pytest.mark.skipif(not shutil.which("gdalbuildvrt"), reason="needs GDAL's tools")
def test_a_mosaic_is_one_scene(tmp_path, batches):
    image = noise(100, 600, 3)
    save_geotiff(tmp_path / "in/west.tif", image[:, :300])
    save_geotiff(
        tmp_path / "in/east.tif", image[:, 300:], transform=rasterio.Affine(0.5, 0, 500_150, 0, -0.5, 4e6)
    )
    subprocess.run(["gdalbuildvrt", "-q", "all.vrt", "west.tif", "east.tif"], cwd=tmp_path / "in", check=True)
    predict(save_model(tmp_path / "model", 0.5), tmp_path / "in", tmp_path / "out", SMALL)
    maps = load_maps(tmp_path / "out")
    assert list(maps) == ["all"]
    np.testing.assert_array_equal(maps["all"], image[..., 0])


def test_from_bucket_to_bucket(tmp_path, batches, gcs):
    from roadseg import storage

    image = noise(300, 300, 3)
    storage.put_file(save_geotiff(tmp_path / "a.tif", image), f"{gcs.root}/in/a.tif")
    storage.put_file(save_model(tmp_path / "model", 0.5) / "manifest.json", f"{gcs.root}/model/manifest.json")
    predict(f"{gcs.root}/model", f"{gcs.root}/in", f"{gcs.root}/out", SMALL)
    np.testing.assert_array_equal(load_maps(f"{gcs.root}/out")["a"], image[..., 0])


def test_arrays_do_not_grow_with_the_scene(tmp_path, batches):
    # The scene is all black, which must reach the network.
    model, peaks = save_model(tmp_path / "model", imagery=Imagery(resolution_m=0.5, blank_fill=False)), []
    for side in (2000, 6000):
        place = {"crs": "EPSG:32611", "transform": rasterio.Affine(0.5, 0, 5e5, 0, -0.5, 4e6)}
        rasterio.open(
            tmp_path / "a.tif",
            "w",
            "GTiff",
            side,
            side,
            3,
            dtype="uint8",
            tiled=True,
            sparse_ok=True,
            **place,
        ).close()
        tracemalloc.start()
        predict(model, tmp_path / "a.tif", tmp_path / str(side), SMALL)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    # Threads' timing moves the peak by a batch or so. Holding the map would cost a byte for each pixel.
    assert batches and peaks[1] - peaks[0] < (6000**2 - 2000**2) / 2


@pytest.mark.parametrize("out", ["in", "in/maps"])
def test_maps_never_land_among_the_images(tmp_path, batches, out):
    save_png(tmp_path / "in/a.png", noise(40, 40, 3))
    with pytest.raises(InputError, match="--out"):
        predict(save_model(tmp_path / "model"), tmp_path / "in", tmp_path / out, SMALL)
