import json

import numpy as np
import pytest
from tests.stubs import load_maps, red_channel, save_model, save_png, save_predictions
from typer.testing import CliRunner

from roadseg.artifacts.run import RunManifest
from roadseg.errors import InputError
from roadseg_pipelines.commands.predict import app

GREY = np.full((16, 16), 90, np.uint8)  # 0.35


def roadseg(*arguments):
    assert CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).exit_code == 0


@pytest.fixture
def run(tmp_path):
    folder = save_model(tmp_path / "run/model").parent
    save_predictions(folder / "predictions", {"a_1": GREY})
    settings = {"device": "gpu", "predict": {"tta": "flips"}, "export": {"sample_submission": "moved.csv"}}
    (folder / "config.json").write_text(json.dumps(settings))
    RunManifest(members=("model",), weights=(1,), thresholds={"patch": 0.4, "pixel": 0.5}, credits=()).write(
        folder
    )
    return folder


def test_a_run_predicts_with_its_own_settings_on_any_machine(run, tmp_path, monkeypatch):
    calls = []

    def load(folder, architecture, activation, device):
        return lambda images: calls.append((device, len(images))) or red_channel(images)

    monkeypatch.setattr("roadseg.stages.predict.load_predictor", load)
    command = [
        "predict",
        "--model",
        run,
        "--images",
        save_png(tmp_path / "a.png", GREY),
        "--out",
        tmp_path / "out",
    ]
    roadseg(*command)
    roadseg(*command, "--set", "predict.tta=none")
    assert calls == [("auto", 1)] * (4 + 1)
    with pytest.raises(InputError, match="no part 4 of 4"):
        roadseg(*command, "--part", "4/4")


@pytest.mark.parametrize(("flags", "road"), [((), 0), (("--threshold", "0.3"), 1)])
def test_the_threshold_is_the_runs_unless_given(run, tmp_path, flags, road):
    roadseg("export", "--predictions", run, "--format", "csv", "--out", tmp_path / "s.csv", *flags)
    roadseg("export", "--predictions", run, "--format", "masks", "--out", tmp_path / "masks", *flags)
    assert (tmp_path / "s.csv").read_text() == f"id,prediction\n001_0_0,{road}\n"
    assert (load_maps(tmp_path / "masks")["a_1"] == 255 * road).all()


def test_runs_are_voted_on_and_given_a_size(tmp_path):
    files = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for file, runs in zip(files, ("1 2", "5 2"), strict=True):
        file.write_text(f"img,rle_mask\nx,{runs}\n")
    roadseg("ensemble", *files, "--weights", "1,2", "--out", tmp_path / "v.csv")
    roadseg(
        "export",
        "--predictions",
        tmp_path / "v.csv",
        "--format",
        "masks",
        "--size",
        "3x2",
        "--out",
        tmp_path / "m",
    )
    assert load_maps(tmp_path / "m")["x"].tolist() == [[0, 0, 255], [0, 0, 255]]
