import json

import pytest
from tests.kubeflow.deployment import rows, succeeds, until
from tests.kubeflow.ui import retry_in_ui

from roadseg import storage

pytestmark = pytest.mark.slow

AFTER_MEMBER_1 = dict.fromkeys(["train 1", "predict 1", "ensemble", "report", "assemble"], 1)


def test_a_mistyped_path_fails_once_with_its_message(scenario):
    run = scenario.submit(data=f"{scenario.folder}/trainng")
    assert "trainng does not exist" in run.fail()
    assert run.executed() == {"fingerprint": 1}
    assert "trainng does not exist" in run.pods("fingerprint")[0].log()


def test_a_damaged_image_fails_once_with_its_name(scenario):
    name = storage.list_files(f"{scenario.folder}/training/images")[0]
    storage.write_bytes(f"{scenario.folder}/training/images/{name}", b"\x89PNG")
    run = scenario.submit()
    assert name in run.fail()
    assert run.executed() == {"fingerprint": 1, "check-images": 1, "fetch": 1}


@pytest.mark.parametrize("through", ["command", "ui"])
def test_a_retry_reruns_only_the_failed_member_and_what_follows(scenario, request, through):
    run = scenario.submit(scenario.settings_with_earlier_model())
    run.reaches("fingerprint", "Succeeded")
    restore = scenario.lose_model()
    assert "train 1: " in run.fail()
    before = run.pods()
    assert run.pods("predict 0")[0].phase == "Succeeded"

    restore()
    if through == "ui":
        retry_in_ui(request.getfixturevalue("page"), run.id)
    else:
        succeeds("retry", run.id)
    assert run.finish().executed(besides=before) == AFTER_MEMBER_1
    assert "failed" not in succeeds("status", run.id)
    assert len(rows(f"{scenario.folder}/run/submission.csv")) > 1


def test_an_evicted_trainer_resumes_from_its_checkpoint(scenario):
    recipe = [
        "members=unet",
        "train.epochs=12",
        "train.epoch_steps=30",
        "train.crop_px=64",
        "predict.tta=none",
    ]
    run = scenario.submit(recipe)
    trainer = run.reaches("train 0", "Running")
    until(lambda: "epoch 2/" in trainer.log())
    trainer.evict()

    (second,) = run.finish().pods("train 0")
    assert second.name != trainer.name
    assert "Resuming after epoch" in second.log() and "epoch 1/" not in second.log()
    model = json.loads(storage.read_bytes(f"{scenario.folder}/run/members/0/model/manifest.json"))
    assert len(model["history"]) == 12
