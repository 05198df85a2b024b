"""Both pipelines from an area on loopback map servers, with every result in a bucket."""

import json
import os
from functools import partial

import pytest
from tests.local.commands import in_process
from tests.servers import maps
from tests.servers.loopback import Loopback
from tests.servers.town import bbox, generated_town

from roadseg import storage
from roadseg.settings.loading import load_settings
from roadseg_pipelines.local import runs

pytest_plugins = ["tests.servers.gcs"]


@pytest.fixture
def roads():
    with Loopback(partial(maps.overpass, generated_town())) as server:
        yield server


@pytest.fixture
def area(roads):
    with Loopback(partial(maps.arcgis_export, generated_town())) as naip:
        values = {
            "bbox": ",".join(map(str, bbox(40, 40, 360, 360))),
            "tile_px": 128,
            "url": f"{naip.url}/USGSNAIPImagery/ImageServer/exportImage",
            "overpass_url": f"{roads.url}/api/interpreter",
        }
        yield [f"--set=area.{key}={value}" for key, value in values.items()]


def test_an_old_run_asks_for_its_area_again_and_retrains_only_if_that_changed(area, roads, tmp_path):
    given = [flag.removeprefix("--set=") for flag in area]
    settings = load_settings(assignments=[*given, "members=1", "train.net=logistic", "augment.variants=0"])

    def run_years_later():
        for path in tmp_path.rglob("*"):
            os.utime(path, (0, 0))
        return runs.run(settings, out=tmp_path).ran

    runs.run(settings, out=tmp_path)
    assert run_years_later() == ("fingerprint", "fetch", "assemble") and len(roads.calls) == 2
    roads.faults.append(maps.overpass_reply(generated_town().ways[1:]))
    assert "train 0" in run_years_later()


def test_an_area_is_learnt_and_then_mapped_by_the_pipeline_and_by_its_steps(area, gcs, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    run, region, images, joined = (f"{gcs.root}/{name}" for name in ("run", "region", "images", "joined"))
    quick = ["--set=members=1", "--set=train.net=logistic", "--set=augment.variants=0"]
    in_process(["run", *area, "--set=area.count=8", *quick, "--out", run])
    assert "OpenStreetMap" in str(json.loads(storage.read_bytes(f"{run}/manifest.json"))["credits"])

    in_process(["region", "--model", run, *area, "--shards=1", "--out", region])
    assert json.loads(storage.read_bytes(f"{region}/roads.geojson"))["features"]

    in_process(["gather", "--model", run, *area, "--out", images])
    in_process(["predict", "--model", run, "--images", images, "--part=0/1", "--out", f"{gcs.root}/part"])
    in_process(["join", f"{gcs.root}/part", "--out", joined])
    assert storage.file_digests(f"{joined}/maps") == storage.file_digests(f"{region}/predictions/maps")

    in_process(["export", "--predictions", joined, "--format=geotiff", "--out", f"{gcs.root}/masks"])
    scores = in_process(["evaluate", "--predictions", joined, "--labels", f"{gcs.root}/masks", "--json"])
    assert json.loads(scores)["pixel_iou"] == 1
