"""A setting or flag that a command is given acts, or is refused before anything is read or written."""

import re

import pytest
from tests.local.commands import in_process
from tests.stubs import save_model

from roadseg.errors import InputError

PREDICT = "predict --model model --images in --out out"
EVALUATE = "evaluate --predictions maps --labels masks"
EXPORT = "export --predictions maps --out out"
REGION = "region --model model --images in --out out"
RUN = "run --data in --out out"
VOTE = "ensemble a.csv b.csv --out out.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(tmp_path / "model")
    (tmp_path / "bands.yaml").write_text("data: {bands: [5, 3, 2]}")
    (tmp_path / "a.csv").write_text("id,prediction\n001_0_0,1\n")
    (tmp_path / "b.csv").write_text("id,prediction\n001_0_0,0\n")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{PREDICT} --set data.bands=5,3,2", "data.bands has no effect on `roadseg predict`"),
        (f"{PREDICT} --config bands.yaml", "reads the bands that it was trained on"),
        (f"{PREDICT} --set data.resolution_m=0.3", "Did you mean predict.model_resolution_m"),
        (f"{PREDICT} --preset cpu --set export.threshold=0.3", "export.threshold has no effect"),
        (f"{PREDICT} --set Data.Infrared=true", "data.infrared has no effect"),
        (f"{REGION} --set export.threshold=0.3", "Did you mean export.pixel_threshold?"),
        (f"{REGION} --set ensemble.weights=1,2", "ensemble.weights has no effect"),
        (f"{REGION} --set area.resolution_m=1", "area.resolution_m has no effect without an area"),
        ("fingerprint-region --model model --config bands.yaml", "reads the bands"),
        ("gather --model model --images in --out out --set data.bands=1", "data.bands has no effect"),
        ("join a b --out out --set ensemble.weights=1,2", "ensemble.weights has no effect"),
        ("deliver --predictions maps --out out --set predict.tta=none", "predict.tta has no effect"),
        ("fetch --data in --out out --set train.epochs=3", "train.epochs has no effect"),
        ("fetch --data in --out out --set area.count=3", "area.count has no effect without an area"),
        ("fetch --cities boston --whole --count 3 --dry-run", "no effect on `roadseg fetch --whole`"),
        ("check-images --out out --set data.tile_px=64", "data.tile_px has no effect"),
        ("augment --dataset in --out out --set data.tile_px=64", "data.tile_px has no effect"),
        ("train --shards in --out out --set augment.variants=0", "augment.variants has no effect"),
        (f"{RUN} --set train.model=model --set train.epochs=3", "train.epochs would have no effect"),
        (f"{RUN} --preset cpu --set augment.validation_share=0.3", "with 10 folds"),
        (f"{RUN} --set ensemble.weights=1,1,1,2 --set ensemble.weighting=equal", "on given weights"),
        (f"{EVALUATE} --no-graph --set graph.gap_m=3", "`roadseg evaluate --no-graph`"),
        (f"{EVALUATE} --set predict.tta=d4", "predict.tta has no effect"),
        (f"{EVALUATE} --threshold 0.3 --set export.threshold=0.6", "export.threshold is given twice"),
        (f"{EXPORT} --format masks --sample a.csv", "export.sample_submission has no effect"),
        (f"{EXPORT} --format geojson --set export.threshold=0.3", "Did you mean export.pixel_threshold?"),
        (f"{EXPORT} --format csv --set export.pixel_threshold=0.3", "Did you mean export.threshold?"),
        ("ensemble a b --out out --set export.min_component_px=9", "export.min_component_px has no effect"),
        (f"{VOTE} --dataset in", "--dataset is for maps"),
        ("submit --host http://127.0.0.1:1 --model s3://b/m --set train.epochs=3", "`roadseg region`"),
    ],
)
def test_what_a_command_would_ignore_is_refused(tmp_path, command, message):
    with pytest.raises(InputError, match=re.escape(message)):
        in_process(command.split(" "))
    assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize(("flags", "road"), [("--preset paper", 0), ("--set export.threshold=0.4", 1)])
def test_a_vote_takes_an_assigned_threshold_but_not_a_preset_s(tmp_path, flags, road):
    in_process(f"{VOTE} {flags}".split())
    assert (tmp_path / "out.csv").read_text() == f"id,prediction\n001_0_0,{road}\n"
