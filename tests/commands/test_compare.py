import json

import numpy as np
import pytest
from tests.local.commands import in_process
from tests.stubs import save_png, save_predictions

from roadseg.artifacts.run import RunManifest
from roadseg.errors import InputError
from roadseg.settings.loading import load_settings


def road(length):
    mask = np.zeros((64, 64), np.uint8)
    mask[16:32, :length] = 255
    return mask


def run(folder, lengths, *settings):
    save_predictions(folder / "predictions", {f"a{n}": road(length) for n, length in enumerate(lengths)})
    (folder / "config.json").write_text(load_settings(assignments=settings).model_dump_json())
    RunManifest(members=(), weights=(), thresholds={}, credits=()).write(folder)
    return str(folder)


@pytest.fixture
def labels(tmp_path):
    for number in range(8):
        save_png(tmp_path / f"labels/a{number}.png", road(64))
    return f"--labels={tmp_path / 'labels'}"


def test_a_small_steady_gain_is_real_and_a_larger_uneven_one_is_not(tmp_path, labels):
    lengths = np.array([10, 50, 20, 60, 15, 55, 30, 40])
    runs = [
        run(tmp_path / "a", lengths),
        run(tmp_path / "b", lengths + 1, "train.epochs=5"),
        run(tmp_path / "c", lengths[::-1] + 2),
    ]
    found = json.loads(in_process(["compare", *runs, labels, "--json"]))
    first, steady, uneven = found["scores"]["pixel_iou"]
    assert found["settings"] == {"train.epochs": [60, 5, 60]}
    assert first["by_image"]["a1"] == 50 / 64 and first["interval"][0] < first["score"] < first["interval"][1]
    assert steady["difference"] == pytest.approx(1 / 64) and steady["is_real"]
    assert uneven["difference"] == pytest.approx(2 / 64) and uneven["is_real"] is False
    scores = json.loads(in_process(["evaluate", f"--predictions={runs[0]}", labels, "--json", "--no-graph"]))
    assert [own[0]["score"] for own in found["scores"].values()] == pytest.approx(
        [scores["patch_f1"], scores["pixel_iou"]]
    )
    printed = in_process(["compare", *runs, labels])
    assert "better" in printed and "a tie" in printed and "train.epochs" in printed


def test_few_images_get_no_verdict_and_other_images_are_refused(tmp_path, labels):
    runs = [run(tmp_path / name, lengths) for name, lengths in (("a", [9, 9]), ("b", [60, 60]), ("c", [9]))]
    assert "too few images" in in_process(["compare", *runs[:2], labels, "--subset"])
    with pytest.raises(InputError, match="images do not match"):
        in_process(["compare", runs[0], runs[2], labels, "--subset"])
