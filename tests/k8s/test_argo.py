import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
import yaml
from tests.k8s.workflow import DEFAULTS, PATH, SPEC, TEMPLATES, by_name, run_workflow

from roadseg import storage
from roadseg.data.demo_scenes import write_scenes
from roadseg.settings.area import SECRET_VARIABLES
from roadseg_pipelines import argo, placement
from roadseg_pipelines.compiling import compile_pipeline

pytest_plugins = ["tests.servers.gcs"]

TASKS = {task["name"]: task for name in ("pipeline", "member") for (task,) in TEMPLATES[name]["steps"]}


@pytest.fixture(scope="module")
def kubeflow(tmp_path_factory):
    path = tmp_path_factory.mktemp("compiled") / "pipeline.yaml"
    compile_pipeline(path)
    return next(yaml.safe_load_all(path.read_text()))


def ancestors(parents):
    @cache
    def of(name):
        return frozenset(parents[name]).union(*map(of, parents[name]))

    return {name: of(name) for name in parents}


def argo_order(template):
    names = [step["name"] for (step,) in TEMPLATES[template]["steps"]]
    return {name: set(names[:index]) for index, name in enumerate(names)}


def kubeflow_order(component):
    tasks = json.loads(json.dumps(component["dag"]["tasks"]).replace("for-loop-1", "members"))
    return ancestors({name: task.get("dependentTasks", []) for name, task in tasks.items()})


def given(task, name):
    return by_name(TASKS[task].get("arguments", {}).get("parameters", [])).get(name)


def plan(folder, **parameters):
    argo.plan(folder, parameters)
    return {path.name: json.loads(path.read_text()) for path in folder.iterdir()}


def test_the_graph_is_the_kubeflow_one(kubeflow):
    assert argo_order("pipeline") == kubeflow_order(kubeflow["root"])
    assert argo_order("member") == kubeflow_order(kubeflow["components"]["comp-for-loop-1"])


def test_the_parameters_are_the_kubeflow_ones(kubeflow):
    form = {name: p["defaultValue"] for name, p in kubeflow["root"]["inputDefinitions"]["parameters"].items()}
    del form["work"]
    as_text = {name: value if isinstance(value, str) else json.dumps(value) for name, value in form.items()}
    cluster = placement.DEFAULT_CLUSTER
    compiled = {name: getattr(cluster, name) for name in ("image", "gpu_image", "step_cpus", "step_memory")}
    planned = as_text | {"cpus": "", "memory": ""}
    assert planned | compiled == DEFAULTS


def test_each_step_calls_the_command_of_its_name():
    commands = {name: given(name, "command") for name in TASKS if TASKS[name]["template"] == "stage"}
    assert [command.split()[0] for command in commands.values()] == list(commands)


def test_steps_are_placed_as_on_kubeflow():
    on_gpu = {name for name in TASKS if given(name, "image") == "{{workflow.parameters.gpu_image}}"}
    assert on_gpu == set(placement.GPU_STEPS)
    assert [name for name in TASKS if "secretRef" in (given(name, "pod") or "")] == ["fetch"]
    for template in (TEMPLATES["fingerprint"], TEMPLATES["stage"]):
        assert template["retryStrategy"]["limit"] == str(placement.RETRIES)
    [main] = yaml.safe_load(SPEC["podSpecPatch"])["containers"]
    keys = {variable["valueFrom"]["secretKeyRef"]["key"]: variable["name"] for variable in main["env"]}
    assert keys == {name: name for name in placement.STORAGE_VARIABLES} | placement.KUBEFLOW_KEYS


def test_the_secret_template_is_empty_and_has_every_key():
    secret = yaml.safe_load((PATH.parents[1] / "base/secret.template.yaml").read_text())
    assert secret["stringData"] == dict.fromkeys([*placement.STORAGE_VARIABLES, *SECRET_VARIABLES], "")
    [source] = json.loads(given("fetch", "pod"))["containers"][0]["envFrom"]
    assert secret["metadata"]["name"] == source["secretRef"]["name"] == placement.SECRET


def test_gpu_steps_get_a_card_and_must_use_it(gcs, tmp_path):
    area = '["area.cities=boston"]'
    planned = plan(tmp_path, out=f"{gcs.root}/run", settings=area, gpu_type="t4", gpu_count="1", spot="true")
    assert (planned["settings"]["device"], planned["member_count"]) == ("gpu", 4)
    pod = planned["gpu_pod"]
    assert pod["containers"][0]["resources"]["limits"] == {"nvidia.com/gpu": "1"}
    assert list(pod["nodeSelector"].values()) == ["t4", "true"]
    assert len(pod["tolerations"]) == 2


def test_steps_on_cpus_name_no_gpu(gcs, tmp_path):
    planned = plan(
        tmp_path, out=f"{gcs.root}/run", settings='["area.cities=boston"]', gpu_count="0", cpus="2"
    )
    assert "nvidia" not in json.dumps(planned["gpu_pod"])
    assert planned["gpu_pod"]["containers"][0]["resources"]["requests"] == {"cpu": "2", "memory": "4Gi"}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"out": ""}, "Give a gs:// or s3:// folder"),
        ({"out": "/runs/first"}, "Give a gs:// or s3:// folder"),
        ({"out": "gs://test-bucket/thesis"}, "did not write"),
        ({"data": "gs://test-bucket/absent"}, "does not exist"),
        ({"spot": "maybe"}, "spot cannot be 'maybe'"),
        ({"settings": "train.epochs=5"}, "Write"),
        ({"settings": '["train.epoch=5"]'}, "Did you mean 'train.epochs'"),
    ],
)
def test_bad_parameters_stop_the_first_step(gcs, tmp_path, parameters, message):
    storage.write_bytes(f"{gcs.root}/thesis/report.html", b"mine")
    storage.write_bytes(f"{gcs.root}/data.zip", b"")
    values = DEFAULTS | {"data": f"{gcs.root}/data.zip", "out": f"{gcs.root}/run"} | parameters
    listed = json.dumps([{"name": name, "value": value} for name, value in values.items()])
    command = [sys.executable, "-m", argo.__name__, tmp_path, listed]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2 and result.stderr.count(message) == 1


def test_the_commands_make_a_run_and_take_odd_names_as_text(gcs, tmp_path):
    write_scenes(tmp_path / "scenes", pairs=3, test_images=1, seed=0)
    root = f'{gcs.root}/Zoë\'s "a b" `id` $HOME; x'
    for name in storage.list_files(tmp_path / "scenes"):
        storage.put_file(tmp_path / "scenes" / name, f"{root}/{name}")

    def launch(image, command, environment, disk):
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        subprocess.run(command, env=os.environ | path | environment, cwd=disk, check=True)

    form = {"members": "logistic", "gpu_count": "0", "settings": '["augment.variants=0"]'}
    run_workflow(launch, tmp_path, data=f"{root}/training", test=f"{root}/test", out=f"{root}/run/", **form)

    rows = storage.read_bytes(f"{root}/run/submission.csv").decode().splitlines()
    assert {row.split(",")[1] for row in rows[1:]} == {"0", "1"}
