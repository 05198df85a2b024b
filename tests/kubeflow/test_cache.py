import pytest
from tests.kubeflow.deployment import BASELINES, delete, rows, upload

from roadseg import storage
from roadseg.data.demo_scenes import write_scenes

pytestmark = pytest.mark.slow


def test_a_change_to_member_0_reuses_the_other(scenario):
    scenario.submit().finish()
    second = scenario.submit([*BASELINES, "members.0.seed=7"]).finish()
    assert set(second.executed()) == {"fingerprint", "train 0", "predict 0", "ensemble", "report", "assemble"}


def test_changed_data_does_not_get_the_old_result(scenario):
    scenario.submit().finish()
    before = rows(f"{scenario.folder}/run/submission.csv")
    write_scenes(scenario.scenes.parent / "other", pairs=8, test_images=0, seed=1)
    (scenario.scenes / "training").rename(scenario.scenes.parent / "earlier")
    (scenario.scenes.parent / "other/training").rename(scenario.scenes / "training")
    upload(scenario.scenes / "training", f"{scenario.folder}/training")

    assert "check-images" not in scenario.submit().finish().executed()
    after = rows(f"{scenario.folder}/run/submission.csv")
    assert before != after == rows(scenario.local_run() / "submission.csv")


def test_a_run_after_the_root_was_emptied_finishes(scenario):
    first = scenario.submit().finish()
    delete(scenario.root)
    assert not storage.list_files(scenario.root)
    assert scenario.submit().finish().executed() == first.executed()
