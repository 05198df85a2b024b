import subprocess
import sys

import pytest
from tests.report.runs import TRUTH, Guess, make_run, roads

from roadseg import storage
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.run import RunManifest
from roadseg.errors import InputError
from roadseg.settings.loading import load_settings
from roadseg.settings.run import Settings
from roadseg.stages.assemble import assemble
from roadseg.stages.export import export
from roadseg.stages.report import report

pytest_plugins = ["tests.servers.gcs"]

GUESSES = Guess({"a": TRUTH}, {"test_1": roads(1, 2)}), Guess({"a": TRUTH}, {"test_1": roads(1)})


def assemble_run(run, out):
    run.report()
    assemble(run.folder / "report", run.models, run.predictions, run.ensemble, run.settings, out)


def road_count(csv):
    rows = storage.read_bytes(csv).decode().splitlines()
    assert (rows[0], len(rows)) == ("id,prediction", 65)
    return sum(row.endswith(",1") for row in rows)


def test_the_commands_build_a_run_that_keeps_a_given_threshold(tmp_path):
    run, out = make_run(tmp_path, *GUESSES, ensemble={"weights": [3, 1]}), tmp_path / "RUN"
    shared = ["--ensemble", run.ensemble, "--set", "export.threshold=0.8"]
    for model, predictions in zip(run.models, run.predictions, strict=True):
        shared += ["--model", model, "--predictions", predictions]
    for command in (
        ["report", "--dataset", run.dataset, "--images", run.images, "--out", tmp_path / "report"],
        ["assemble", "--report", tmp_path / "report", "--out", out],
    ):
        subprocess.run([sys.executable, "-m", "roadseg_pipelines", *command, *shared], check=True)

    manifest = RunManifest.read(out)
    assert (manifest.weights, manifest.thresholds["patch"]) == ((0.75, 0.25), 0.8)
    assert [(out / member / "weights").read_text() for member in manifest.members] == ["model0", "model1"]
    assert [road_count(out / name / "submission.csv") for name in ("", "members/0", "members/1")] == [
        8,
        16,
        8,
    ]
    assert load_settings(config=str(out / "config.json")) == load_settings(
        assignments=["export.threshold=0.8"]
    )
    for name in ("metrics.json", "report.html", "predictions.pdf"):
        assert (out / name).read_bytes() == (tmp_path / "report" / name).read_bytes()
    export(out / "predictions", tmp_path / "later.csv", "csv", Settings().export, Settings().graph)
    assert road_count(tmp_path / "later.csv") == 8


def test_a_smaller_run_replaces_a_larger_one_and_leaves_other_files(tmp_path):
    out = tmp_path / "RUN"
    assemble_run(make_run(tmp_path / "two", *GUESSES), out)
    (out / "notes.txt").write_text("mine")
    assemble_run(make_run(tmp_path / "one", Guess({}, {})), out)
    assert [path.name for path in (out / "members").iterdir()] == ["0"]
    assert (out / "notes.txt").read_text() == "mine"
    assert (out / "submission.csv").read_text() == "id,prediction\n"


def test_a_report_at_another_threshold_is_refused(tmp_path):
    run = make_run(tmp_path, *GUESSES, export={"threshold": 0.9})
    run.report()
    with pytest.raises(InputError, match="other thresholds"):
        assemble(tmp_path / "report", run.models, run.predictions, run.ensemble, Settings(), tmp_path / "RUN")
    assert not (tmp_path / "RUN").exists()


def test_both_steps_run_from_bucket_to_bucket(tmp_path, gcs):
    run = make_run(tmp_path, GUESSES[0])
    for name in storage.list_files(tmp_path):
        storage.put_file(tmp_path / name, f"{gcs.root}/{name}")
    names = "dataset", "images", "model0", "predictions0", "ensemble", "report", "RUN"
    dataset, images, model, own, ensemble, scored, out = (f"{gcs.root}/{name}" for name in names)
    report(dataset, images, [model], [own], ensemble, scored, run.settings.export, run.settings.graph)
    assemble(scored, [model], [own], ensemble, run.settings, out)
    assert ModelManifest.read(f"{out}/{RunManifest.read(out).members[0]}").architecture.net == "logistic"
    assert road_count(f"{out}/submission.csv") == 16
