import json
import shutil
import subprocess
from functools import partial

import cv2
import numpy as np
import pytest
import rasterio
from tests.servers import maps
from tests.servers.loopback import Loopback
from tests.servers.town import bbox, generated_town
from tests.stubs import load_maps, noise, red_channel, save_geotiff, save_model, save_png

from roadseg.artifacts.predictions import DISAGREEMENT, MAPS, PredictionsManifest
from roadseg.artifacts.review import read_review
from roadseg.artifacts.run import RunManifest
from roadseg.data.files.listing import find_images
from roadseg.errors import InputError
from roadseg.geo.opening import open_raster
from roadseg.settings.area import AreaSettings
from roadseg.settings.loading import load_settings
from roadseg.settings.run import Settings
from roadseg.stages.export import export
from roadseg.stages.gather import gather
from roadseg.stages.join import join
from roadseg.stages.predict import predict
from roadseg.stages.split import split

pytest_plugins = ["tests.servers.gcs"]
SETTINGS = load_settings(assignments=["predict.window_px=256", "predict.overlap_px=32"])


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Two members of different resolutions, whose answers depend on where their windows fall."""

    def predictor(images):
        return red_channel(images) * np.linspace(0.8, 1, images.shape[1], dtype="f4")[:, None, None]

    monkeypatch.setattr("roadseg.stages.predict.load_predictor", lambda *_: predictor)
    for name, resolution_m in (("a", 0.5), ("b", 0.8)):
        save_model(tmp_path / "run" / name, resolution_m, credits=("Us",))
    RunManifest(
        members=("a", "b"), weights=(0.5, 0.5), thresholds={"patch": 0.3, "pixel": 0.45}, credits=()
    ).write(tmp_path / "run")
    return tmp_path / "run"


@pytest.fixture
def scene(tmp_path):
    """One road from top to bottom, and nodata across a shard's edge."""
    pixels = noise(2500, 300, 3) // 8 + 1
    cv2.line(pixels, (40, 0), (200, 2500), (255, 255, 255), 16)
    pixels[900:1200, 260:] = 0
    return save_geotiff(tmp_path / "in/scene.tif", pixels, nodata=0)


def shards_of(run, images, folder, count):
    for index in range(count):
        predict(run, images, f"{folder}/{index}", SETTINGS.predict, part=(index, count))
    return [f"{folder}/{index}" for index in range(count)]


@pytest.mark.parametrize("count", [1, 3, 5])
def test_joined_shards_equal_the_whole_and_the_road_is_one_line(tmp_path, run, scene, count):
    whole, joined = tmp_path / "whole", tmp_path / "joined"
    predict(run, scene, whole, SETTINGS.predict)
    join(shards_of(run, scene, tmp_path, count)[::-1], joined)
    for layer in (MAPS, DISAGREEMENT):
        with (
            rasterio.open(whole / layer / "scene.tif") as a,
            rasterio.open(joined / layer / "scene.tif") as b,
        ):
            assert a.profile == b.profile and a.tags() == b.tags()
            assert np.array_equal(a.read(), b.read()) and np.array_equal(a.read_masks(), b.read_masks())
            assert b.read().any() and not b.read_masks().all()
    assert PredictionsManifest.read(joined) == PredictionsManifest.read(whole)
    assert read_review(joined) == read_review(whole)
    export(joined, tmp_path / "roads.geojson", "geojson", SETTINGS.export, SETTINGS.graph)
    (road,) = json.loads((tmp_path / "roads.geojson").read_bytes())["features"]
    assert road["properties"]["length_m"] == pytest.approx(np.hypot(80, 1250), rel=0.002)


def test_many_plain_images_join_through_a_bucket(tmp_path, run, gcs):
    for number, height in ((1, 40), (2, 2100), (10, 64)):
        save_png(tmp_path / f"in/{number}.png", noise(height, 48, 3, seed=number))
    predict(run, tmp_path / "in", tmp_path / "whole", SETTINGS.predict)
    join(shards_of(run, tmp_path / "in", gcs.root, 2), f"{gcs.root}/joined")
    joined = load_maps(f"{gcs.root}/joined")
    assert list(joined) == ["1", "2", "10"]
    np.testing.assert_equal(joined, load_maps(tmp_path / "whole"))


def test_shards_that_do_not_belong_together_are_refused(tmp_path, run, scene):
    first, second = shards_of(run, scene, tmp_path, 2)
    coarser = save_geotiff(tmp_path / "other/scene.tif", noise(2500, 300, 3), pixel_m=0.6)
    predict(run, coarser, tmp_path / "elsewhere", SETTINGS.predict, part=(1, 2))
    predict(run / "a", scene, tmp_path / "member", SETTINGS.predict, part=(1, 2))
    for shards, message in [
        ([second], "given are: 1/2"),
        ([first, first], "given are: 0/2, 0/2"),
        ([first, tmp_path / "elsewhere"], "do not fit together"),
        ([first, tmp_path / "member"], "different models"),
    ]:
        with pytest.raises(InputError, match=message):
            join(shards, tmp_path / "joined")
    assert not (tmp_path / "joined/manifest.json").exists()


def test_shards_join_only_if_model_imagery_and_settings_agree_wherever_they_lie(tmp_path, run):
    for year in (2019, 2023):
        for number in (1, 2):
            save_png(tmp_path / f"{year}/{number}.png", noise(40, 48, 3, seed=year + number))
    model, images = run / "a", tmp_path / "2019"
    flips = SETTINGS.predict.model_copy(update={"tta": "flips"})
    predict(model, images, tmp_path / "first", SETTINGS.predict, part=(0, 2))

    def join_with(model, images, settings):
        predict(model, images, tmp_path / "second", settings, part=(1, 2))
        join([tmp_path / "first", tmp_path / "second"], tmp_path / "joined")

    with pytest.raises(InputError, match="different models"):
        join_with(run / "b", images, SETTINGS.predict)
    with pytest.raises(InputError, match="different imagery"):
        join_with(model, tmp_path / "2023", SETTINGS.predict)
    with pytest.raises(InputError, match=r"predict\.tta \(flips and d4\)"):
        join_with(model, images, flips)
    join_with(model.rename(tmp_path / "moved"), images.rename(tmp_path / "tiles"), SETTINGS.predict)
    assert list(load_maps(tmp_path / "joined")) == ["1", "2"]


def test_shards_of_runs_with_equal_weights_and_other_members_are_refused(tmp_path, run, scene):
    first, _ = shards_of(run, scene, tmp_path / "before", 2)
    shutil.rmtree(run / "b")
    save_model(run / "b", 0.7, credits=("Us",))
    _, second = shards_of(run, scene, tmp_path / "after", 2)
    with pytest.raises(InputError, match="different models"):
        join([first, second], tmp_path / "joined")


def test_no_more_shards_are_planned_than_there_is_work_for(tmp_path, run, scene):
    gather(run, scene, tmp_path / "images", SETTINGS)
    with find_images(tmp_path / "images") as files:
        assert [file.name for file in files] == ["scene"]
    assert [split(tmp_path / "images", shards) for shards in (2, 50)] == [2, 3]


def test_an_area_is_gathered_at_the_models_resolution(tmp_path):
    model = save_model(tmp_path / "model", resolution_m=2)
    with Loopback(partial(maps.arcgis_export, generated_town())) as naip:
        area = AreaSettings(
            bbox=bbox(40, 40, 360, 360), url=f"{naip.url}/USGSNAIPImagery/ImageServer/exportImage"
        )
        gather(model, None, tmp_path / "images", Settings(area=area))
    with find_images(tmp_path / "images") as (file,), open_raster(file.uri) as raster:
        assert raster.grid.resolution_m == pytest.approx(2, rel=0.01)


def test_gather_needs_images_or_an_area(tmp_path, run):
    with pytest.raises(InputError, match="either --images or an area"):
        gather(run, None, tmp_path / "images", SETTINGS)


@pytest.mark.skipif(not shutil.which("gdalinfo"), reason="GDAL's tools are not installed")
def test_gdalinfo_finds_a_cog_on_the_scenes_grid(tmp_path, run, scene):
    def info(path):
        result = subprocess.run(["gdalinfo", "-json", path], capture_output=True, text=True, check=True)
        assert not result.stderr
        return json.loads(result.stdout)

    join(shards_of(run, scene, tmp_path, 2), tmp_path / "joined")
    joined, source = info(tmp_path / "joined" / MAPS / "scene.tif"), info(scene)
    assert joined["metadata"]["IMAGE_STRUCTURE"]["LAYOUT"] == "COG"
    for key in ("size", "geoTransform", "wgs84Extent"):
        assert joined[key] == source[key]
