"""The demo: the training pipeline on generated scenes, scored on scenes that it has not seen."""

import logging

from roadseg.artifacts.run import RunManifest
from roadseg.data.demo_scenes import write_scenes
from roadseg.settings.run import Settings
from roadseg.stages.evaluate import evaluate
from roadseg_pipelines.local.runs import run
from roadseg_pipelines.local.work import claim_work

PAIRS = 96
TEST_IMAGES = 12

log = logging.getLogger(__name__)


def run_demo(settings: Settings, out: str) -> dict[str, float]:
    """The scores of the ensemble's maps of the test scenes."""
    with claim_work(out, RunManifest.KIND) as work:
        scenes = work.path / "scenes"
        write_scenes(scenes, pairs=PAIRS, test_images=TEST_IMAGES, seed=0)
    log.info("Generated %d training and %d test scenes in %s", PAIRS, TEST_IMAGES, scenes)
    run(settings, out=out, data=scenes / "training", test=scenes / "test")
    return evaluate(out, scenes / "test_labels", settings.export, settings.data, None)
