import json
import logging
import re
import socket
from datetime import timedelta

import kfp
import pytest
from typer.testing import CliRunner

from roadseg import storage
from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.run import RunManifest
from roadseg.errors import InputError, RoadsegError
from roadseg.settings.loading import load_settings
from roadseg_pipelines.cluster import connection, runs
from roadseg_pipelines.cluster.connection import connect
from roadseg_pipelines.commands.cluster import app
from roadseg_pipelines.compiling import compile_pipeline
from roadseg_pipelines.form import read_form

pytest_plugins = ["tests.servers.gcs", "tests.servers.kubeflow"]

DATA = "gs://test-bucket/data"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    path = tmp_path_factory.mktemp("compiled") / "pipeline.yaml"
    compile_pipeline(path)
    return str(path)


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(runs, "POLL_S", 0)


def roadseg(kubeflow, *arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "--host", kubeflow.url])


def test_a_failed_run_names_its_step_and_is_retried_from_there(kubeflow, package, caplog):
    caplog.set_level(logging.INFO, "roadseg_pipelines")
    kubeflow.failing_step = "predict"
    submitted = roadseg(kubeflow, "submit", "--package", package, "--data", DATA, "--wait")
    (run_id,) = kubeflow.runs
    assert submitted.stdout == f"{run_id}\n"
    cause = "predict 0: a.png is cut off.\nb.png is cut off."
    assert f"failed in predict.\n{cause}\nIts logs are at" in str(submitted.exception)
    assert caplog.messages.count("augment: running") == caplog.messages.count("augment: succeeded") == 1

    shown = roadseg(kubeflow, "status", run_id)
    rows = [line.split() for line in shown.stdout.splitlines()]
    assert rows[:2] == [["Run", f"{run_id}:", "FAILED"], ["fingerprint", "succeeded"]]
    assert rows[-2:] == [["train", "succeeded"], ["predict", "failed"]]
    assert shown.exception.exit_status == 1

    kubeflow.failing_step = None
    caplog.clear()
    assert roadseg(kubeflow, "retry", run_id, "--wait").exit_code == 0
    assert {"Retrying predict", "predict: 1 running, 1 succeeded", "assemble: succeeded"} <= set(
        caplog.messages
    )
    assert list(kubeflow.runs) == [run_id]
    assert "Only a failed run" in str(roadseg(kubeflow, "retry", run_id).exception)


def test_the_pods_get_the_settings_that_a_local_run_would_use(kubeflow, tmp_path):
    config = tmp_path / "settings.yaml"
    config.write_bytes("\ufefftrain:\r\n  epochs: 7\r\n".encode())
    options = ["--preset", "cpu", "--config", config, "--set", "members=3", "--gpu-count", 0, "--spot"]
    result = roadseg(kubeflow, "submit", "--image", "registry/cpu@sha256:1", "--data", DATA, *options)
    sent = kubeflow.runs[result.stdout.strip()].request["runtime_config"]["parameters"]
    assert (sent["data"], sent["spot"]) == (DATA, True)
    in_pod = read_form(sent["preset"], sent["config"], {}, sent["settings"])
    assert in_pod == load_settings("cpu", str(config), ["members=3"])
    assert "registry/cpu@sha256:1" in json.dumps(kubeflow.specs)


def test_a_model_selects_the_region_pipeline(kubeflow):
    options = ["--model", f"{DATA}/run", "--images", DATA, "--shards", 3, "--model-resolution", 0.3]
    assert roadseg(kubeflow, "submit", "--image", "cpu", *options, "--wait").exit_code == 0
    assert [pipeline["display_name"] for pipeline in kubeflow.pipelines] == ["roadseg-region"]


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_plain_client_uploads_a_version_only_when_the_pipeline_changed(kubeflow, package, tmp_path):
    client = kfp.Client(kubeflow.url)
    changed = tmp_path / "changed.yaml"
    changed.write_bytes(storage.read_bytes(package).replace(b"roadseg:latest", b"roadseg:next"))
    started = [runs.submit(client, path, {"data": DATA}) for path in (package, package, changed)]
    versions = [kubeflow.runs[run_id].request["pipeline_version_reference"] for run_id in started]
    assert versions[0] == versions[1] != versions[2]
    assert len(kubeflow.pipelines) == len(kubeflow.experiments) == 1


def test_a_submission_uses_what_another_created_at_the_same_moment(kubeflow, package, monkeypatch):
    listing, asked = kubeflow.listing, set()

    def before_the_other(key, items, query):
        seen = items if key in asked else []
        asked.add(key)
        return listing(key, seen, query)

    arguments = ["submit", "--package", package, "--data", DATA]
    roadseg(kubeflow, *arguments)
    monkeypatch.setattr(kubeflow, "listing", before_the_other)
    assert roadseg(kubeflow, *arguments).exit_code == 0
    assert asked == {"pipelines", "pipeline_versions", "experiments"}
    first, second = (run.request for run in kubeflow.runs.values())
    assert first["pipeline_version_reference"] == second["pipeline_version_reference"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--data", "local/folder"], "pods cannot see"),
        (["--set", "train.epocs=3"], "train.epochs"),
        (["--gpu-count", "2"], "would stand idle"),
        (["--shards", "2"], "no parameter shards"),
        (["--image", "also"], "either --package"),
        (["--package", __file__], "not a compiled pipeline"),
    ],
)
def test_bad_input_uploads_nothing(kubeflow, package, options, words):
    error = roadseg(kubeflow, "submit", "--package", package, *options).exception
    assert isinstance(error, InputError) and words in str(error)
    assert not kubeflow.pipelines


def test_a_multi_user_server_needs_a_token_and_a_namespace(kubeflow, package, tmp_path):
    kubeflow.token, kubeflow.namespace = "first-secret", "team"
    for options, words in [
        ({"namespace": "team", "token": "wrong-secret"}, "401"),
        ({"namespace": "team", "token": "cut\nsecret"}, "one word"),
        ({"namespace": "other", "token": "first-secret"}, "403"),
        ({"token": "first-secret"}, "Give --namespace"),
    ]:
        with pytest.raises(InputError, match=words) as raised:
            runs.submit(connect(kubeflow.url, **options), package, {})
        assert "secret" not in str(raised.value)
    (tmp_path / "token").write_text("first-secret\r\n")
    client = connect(kubeflow.url, token_file=str(tmp_path / "token"), namespace="team")
    run_id = runs.submit(client, package, {})
    kubeflow.token = "renewed-secret"
    (tmp_path / "token").write_text(kubeflow.token)
    assert runs.status(client, run_id).state == "PENDING"


def test_waiting_outlasts_an_outage(kubeflow, package, monkeypatch):
    client = connect(kubeflow.url)
    run_id = runs.submit(client, package, {})
    kubeflow.outages = 3
    assert runs.wait(client, run_id).state == "SUCCEEDED"
    kubeflow.outages = 3
    monkeypatch.setattr(runs, "OUTAGE_S", 0)
    with pytest.raises(RoadsegError, match="503: upstream connect error"):
        runs.wait(client, run_id)


@pytest.mark.parametrize(
    ("nodes", "steps"),
    [
        ([("root-driver", "FAILED"), ("root", None)], {"root": {"FAILED": 1}}),
        ([("train-driver", "FAILED"), ("train", None)], {"train": {"FAILED": 1}}),
        ([("train-driver", "RUNNING")], {"train": {"PENDING": 1}}),
    ],
)
def test_a_step_that_has_only_its_driver_is_reported(kubeflow, package, nodes, steps):
    client = connect(kubeflow.url)
    run_id = runs.submit(client, package, {})
    kubeflow.runs[run_id].state = "FAILED"
    kubeflow.runs[run_id].nodes = lambda: [(*node, []) for node in nodes]
    assert runs.status(client, run_id).steps == steps


@pytest.mark.parametrize(
    ("log", "words"),
    [
        (
            "F0102 17:38:24.061939   15 main.go:59] Failed to open bucket\nError: exit status 1",
            "^Failed to open",
        ),
        ("Training unet on the CPU\n", "stopped from outside"),
        (None, "no log of roadseg-x7k2p-1"),
        (
            "Error in fetch: \x1b[2Ja.png" + "x" * 9000 + " is damaged",
            r"^fetch:  \[2Ja.pngx+ \.\.\. x+ is damaged$",
        ),
    ],
    ids=["launcher", "killed", "absent", "long"],
)
def test_a_failure_without_a_plain_message_still_gets_a_cause(kubeflow, package, log, words):
    client = connect(kubeflow.url)
    run_id = runs.submit(client, package, {})
    kubeflow.failing_step, kubeflow.runs[run_id].failure_log = "fingerprint", log
    (cause,) = runs.wait(client, run_id).causes
    assert re.search(words, cause)


def test_wrong_addresses_are_explained(kubeflow, monkeypatch):
    monkeypatch.setattr(kfp.Client, "_load_config", lambda *_: pytest.fail("kfp got a bad host"))
    for host in ("", kubeflow.url.removeprefix("http://"), kubeflow.url.replace("//", "//me:password@")):
        with pytest.raises(InputError, match="--host must be"):
            connect(host)


def test_a_page_or_an_unknown_run_is_explained(kubeflow):
    with pytest.raises(InputError, match="/pipeline at its end"):
        connect(kubeflow.url.removesuffix("/pipeline"))
    with pytest.raises(InputError, match="Run nothing not found"):
        runs.status(connect(kubeflow.url), "nothing")


@pytest.mark.parametrize("listening", [False, True])
def test_a_closed_or_silent_port_does_not_hang(kubeflow, monkeypatch, listening):
    monkeypatch.setattr(connection, "TIMEOUT_S", 1)
    monkeypatch.setattr("urllib3.Retry.DEFAULT", False)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        with pytest.raises(RoadsegError, match="Cannot reach"):
            connect(f"http://127.0.0.1:{port.getsockname()[1]}")


def test_download_gives_that_run_s_results_or_says_why_not(kubeflow, gcs, package, tmp_path):
    out, copy = f"{gcs.root}/runs/1", tmp_path / "copy"
    client = connect(kubeflow.url)
    run_id = runs.submit(client, package, {"out": out})

    def refused(words):
        with pytest.raises(InputError, match=words):
            runs.download(client, run_id, tmp_path / "refused")
        assert not (tmp_path / "refused").exists()

    refused("PENDING")
    runs.wait(client, run_id)
    refused("holds no output")
    storage.write_bytes(f"{out}/.work/checkpoint", b"large")
    with new_artifact(out) as folder:
        (folder / "submission.csv").write_text("id,prediction\n")
        RunManifest(members=(), weights=(), thresholds={"patch": 0.25, "pixel": 0.5}, credits=()).write(
            folder
        )
    for _ in range(2):
        assert roadseg(kubeflow, "download", run_id, "--out", copy).exit_code == 0
    assert storage.list_files(copy) == ["manifest.json", "submission.csv"]
    assert RunManifest.read(copy) == RunManifest.read(out)

    storage.write_bytes(f"{out}/submission.csv", b"other")
    refused("was changed")
    storage.remove(f"{out}/submission.csv")
    refused("is missing")
    kubeflow.runs[run_id].finished -= timedelta(hours=1)
    refused("later run has overwritten")
