import os

import kfp
import numpy as np
import pytest
from tests.kubeflow.deployment import ACCOUNT, BASELINES, Run, rows, submit, succeeds, upload
from tests.stubs import load_maps, save_geotiff

from roadseg.data.demo_scenes import draw_scene

pytestmark = pytest.mark.slow


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_plain_kfp_with_the_form_s_defaults_gives_a_local_run_s_csv(scenario, tmp_path):
    """On the deployment's own pipeline root."""
    started = kfp.Client(os.environ["KF_PIPELINES_ENDPOINT"]).create_run_from_pipeline_package(
        str(scenario.packages / "pipeline.yaml"),
        arguments=scenario.paths | {"settings": BASELINES},
        service_account=ACCOUNT,
    )
    run = Run(started.run_id).finish()
    assert ["train", "2", "succeeded"] in map(str.split, succeeds("status", run.id).splitlines())
    succeeds("download", run.id, "--out", tmp_path / "copy")
    csv = rows(tmp_path / "copy/submission.csv")
    assert {row[-1] for row in csv[1:]} == {"0", "1"}
    assert csv == rows(scenario.local_run() / "submission.csv")


def test_a_region_is_mapped_in_shards_as_on_one_machine(scenario, tmp_path):
    model, random = scenario.local_run(), np.random.default_rng(0)
    (tmp_path / "imagery").mkdir()
    save_geotiff(tmp_path / "imagery/strip.tif", np.vstack([draw_scene(random)[0] for _ in range(24)]))
    upload(tmp_path / "imagery", f"{scenario.folder}/imagery")
    upload(model / "members/0/model", f"{scenario.folder}/model")
    paths = {name: f"{scenario.folder}/{name}" for name in ("model", "out")}
    options = {"images": f"{scenario.folder}/imagery", "shards": 3, "gpu_count": 0}
    options["model_resolution"] = 0.5

    run = submit(scenario.packages / "region.yaml", [], pipeline_root=scenario.root, **paths, **options)
    assert {"predict 0", "predict 1", "predict 2"} <= run.finish().executed().keys()

    succeeds("download", run.id, "--out", tmp_path / "copy")
    local = ["--images", tmp_path / "imagery", "--shards", 1, "--out", tmp_path / "whole"]
    succeeds("region", "--model", model / "members/0/model", "--model-resolution", 0.5, *local)
    sharded, whole = (load_maps(tmp_path / name / "predictions")["strip"] for name in ("copy", "whole"))
    assert np.ptp(whole) > 100 and np.abs(sharded.astype(int) - whole).max() <= 1
    assert "LineString" in (tmp_path / "copy/roads.geojson").read_text()
