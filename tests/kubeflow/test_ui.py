import json
import os
from pathlib import Path

import pytest
from tests.kubeflow.deployment import rows, until, upload
from tests.kubeflow.ui import show_artifact, upload_and_start

from roadseg import storage

pytestmark = pytest.mark.slow

SHORT = ["train.epochs=2", "train.epoch_steps=20", "train.scale=0.5", "train.crop_px=128", "predict.tta=none"]


def competition_or_scenes(scenario):
    """The form's paths, and the ids that the submission must have."""
    if not (folder := os.environ.get("COMPETITION")):
        return scenario.paths, [row.split(",")[0] for row in rows(scenario.local_run() / "submission.csv")]
    paths = {"data": f"{scenario.folder}/pairs", "test": f"{scenario.folder}/images"}
    upload(Path(folder, "training"), paths["data"])
    upload(Path(folder, "test_set_images"), paths["test"])
    return scenario.paths | paths, [row.split(",")[0] for row in rows(Path(folder, "sample_submission.csv"))]


def test_four_networks_train_at_once_and_the_ui_shows_their_scores_and_report(scenario, page):
    paths, ids = competition_or_scenes(scenario)
    weights = "none"
    if file := os.environ.get("XCEPTION_WEIGHTS"):
        weights = f"{scenario.folder}/{Path(file).name}"
        storage.put_file(Path(file), weights)
    settings = json.dumps([*SHORT, f"train.weights={weights}"])
    run = upload_and_start(page, scenario.packages / "pipeline.yaml", paths | {"settings": settings})

    def all_training():
        pods = [pod for pod in run.pods() if pod.step.startswith("train ") and pod.phase == "Running"]
        return len(pods) == 4 and all("Training u_xception" in pod.log() for pod in pods)

    run.reaches("train 0", "Running")
    until(all_training)
    run.finish()
    assert [row.split(",")[0] for row in rows(f"{paths['out']}/submission.csv")] == ids

    page.reload()
    for step in ("fetch", "augment", "members", "ensemble", "report", "assemble"):
        page.locator(".react-flow__node").get_by_text(step, exact=True).first.wait_for(state="attached")
    show_artifact(page, "metrics")
    f1 = json.loads(storage.read_bytes(f"{paths['out']}/metrics.json"))["patch_f1"]
    page.get_by_text("patch_f1", exact=True).wait_for()
    page.get_by_text(str(f1)[:6]).first.wait_for()

    page.reload()
    show_artifact(page, "page")
    report = page.frame_locator("iframe")
    links = report.locator("nav a")
    links.first.wait_for()
    Path("build").mkdir(exist_ok=True)
    page.screenshot(path="build/kubeflow.png")
    for link in links.all():
        section = link.get_attribute("href")
        link.click()
        report.locator(f"{section}:target").wait_for()
