import json
import subprocess
import sys
from functools import partial

import pytest
from tests.geo.files import save_pairs
from tests.servers import maps
from tests.servers.loopback import Loopback
from tests.servers.town import bbox, generated_town

from roadseg.artifacts.dataset import DatasetManifest
from roadseg.data.files.listing import find_images, image_credits


def roadseg(*arguments):
    command = [sys.executable, "-m", "roadseg_pipelines", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def area():
    """The imagery server, and the flags for a small area on it."""
    town = generated_town()
    with Loopback(partial(maps.arcgis_export, town)) as naip, Loopback(partial(maps.overpass, town)) as roads:
        flags = ["--bbox", ",".join(map(str, bbox(40, 40, 360, 360)))]
        flags += ["--url", f"{naip.url}/ImageServer/exportImage", "--set", "area.tile_px=128"]
        yield naip, [*flags, "--set", f"area.overpass_url={roads.url}/api/interpreter"]


def test_an_area_is_additional_to_own_data_and_is_paid_for_once(tmp_path, area):
    naip, flags = area
    command = [
        "fetch",
        "--data",
        save_pairs(tmp_path / "own"),
        *flags,
        "--count",
        4,
        "--out",
        tmp_path / "out",
    ]
    assert "request" in roadseg(*command, "--dry-run").stdout and not naip.calls
    assert roadseg(*command).stdout.strip() == str(tmp_path / "out")
    manifest, paid = DatasetManifest.read(tmp_path / "out"), len(naip.calls)
    assert [item.role for item in manifest.items] == ["main"] * 3 + ["additional"] * 4
    assert "OpenStreetMap" in "".join(manifest.credits)
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["additional"]["road_share"] > 0
    assert roadseg(*command).returncode == 0 and len(naip.calls) == paid


def test_bad_data_is_refused_before_an_area_is_fetched(tmp_path, area):
    naip, flags = area
    (save_pairs(tmp_path / "own") / "masks" / "sat_1.png").unlink()
    result = roadseg("fetch", "--data", tmp_path / "own", *flags, "--out", tmp_path / "out")
    assert result.returncode == 2 and "sat_1.png has no mask" in result.stderr
    assert "Traceback" not in result.stderr and not naip.calls and not (tmp_path / "out").exists()


def test_a_whole_area_keeps_its_credit_through_the_check(tmp_path, area):
    assert roadseg("fetch", *area[1], "--whole", "--out", tmp_path / "area").returncode == 0
    assert roadseg("check-images", "--images", tmp_path / "area", "--out", tmp_path / "out").returncode == 0
    with find_images(tmp_path / "out") as files:
        assert [file.name for file in files] == ["area"]
    assert image_credits(tmp_path / "out") == image_credits(tmp_path / "area") != ()
