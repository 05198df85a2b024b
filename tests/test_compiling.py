import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from kfp.components import load_component_from_file
from tests.local.commands import in_process

from roadseg.errors import InputError
from roadseg_pipelines.compiling import PIPELINES, compile_components, compile_pipeline
from roadseg_pipelines.placement import Cluster

CLUSTER = Cluster(image="light@sha256:1", gpu_image="cuda@sha256:2")
OLDEST_BACKEND = "2.15.0"
STRICT_PARSE = """
import sys, yaml
from google.protobuf.json_format import ParseDict
from kfp.pipeline_spec import pipeline_spec_pb2 as spec
from kubernetes_executor_config_pb2 import KubernetesExecutorConfig

assert spec.__file__.startswith(sys.argv[1])
pipeline, platform = yaml.safe_load_all(open(sys.argv[2]))
ParseDict(pipeline, spec.PipelineSpec())
ParseDict(pipeline["deploymentSpec"], spec.PipelineDeploymentConfig())
ParseDict(platform, spec.PlatformSpec())
for executor in platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"].values():
    ParseDict(executor, KubernetesExecutorConfig())
"""


class Compiled:
    def __init__(self, path):
        self.path = path
        spec, platform = yaml.safe_load_all(path.read_text())
        self.parameters = spec["root"]["inputDefinitions"]["parameters"]
        self.loop = spec["components"]["comp-for-loop-1"]
        self.tasks = spec["root"]["dag"]["tasks"] | self.loop["dag"]["tasks"]
        del self.tasks["for-loop-1"]
        pods = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]
        self.pods = {name: pods.get(f"exec-{name}", {}) for name in self.tasks}
        executors = spec["deploymentSpec"]["executors"]
        self.containers = {name: executors[f"exec-{name}"]["container"] for name in self.tasks}


@pytest.fixture(scope="module", params=PIPELINES)
def compiled(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("compiled") / "pipeline.yaml"
    compile_pipeline(path, name=request.param, cluster=CLUSTER)
    return Compiled(path)


def test_every_parameter_has_a_description_and_a_default(compiled):
    for name, parameter in compiled.parameters.items():
        assert parameter["description"] and parameter["isOptional"] and "defaultValue" in parameter, name


def test_only_train_and_predict_go_to_gpu_nodes(compiled):
    for name, container in compiled.containers.items():
        on_gpu = name in ("train", "predict")
        assert container["image"] == (CLUSTER.gpu_image if on_gpu else CLUSTER.image)
        assert {"resourceCpuRequest", "resourceMemoryRequest"} <= container["resources"].keys()
        assert ("accelerator" in container["resources"]) == on_gpu
        assert ("tolerations" in compiled.pods[name]) == ("nodeSelector" in compiled.pods[name]) == on_gpu


def test_what_a_gpu_pod_refers_to_is_passed_into_the_loop(compiled):
    inputs = compiled.loop["inputDefinitions"]["parameters"]
    for name, task in compiled.loop["dag"]["tasks"].items():
        count = compiled.containers[name]["resources"]["accelerator"]["resourceCount"].split("'")[1]
        assert count in task["inputs"]["parameters"]
        assert inputs[count]["parameterType"] == "STRING"  # The backend reads any other type as no GPU.
        pod = compiled.pods[name]
        assert pod["nodeSelector"]["nodeSelectorJson"]["componentInputParameter"] in inputs
        assert pod["tolerations"][0]["tolerationJson"]["componentInputParameter"] in inputs


def test_every_step_is_retried_for_a_week_and_installs_nothing(compiled):
    for name, task in compiled.tasks.items():
        assert task["retryPolicy"]["maxRetryCount"] == 5
        assert task["retryPolicy"]["backoffMaxDuration"] == "604800s"
        assert "pip install" not in " ".join(compiled.containers[name]["command"])


def test_preempted_gpu_steps_are_retried_on_request(tmp_path):
    compile_pipeline(tmp_path / "spot.yaml", cluster=Cluster(retry_preempted=True))
    policies = {
        n: task["retryPolicy"].get("policy") for n, task in Compiled(tmp_path / "spot.yaml").tasks.items()
    }
    assert {n: p for n, p in policies.items() if p} == {"train": "POLICY_ALWAYS", "predict": "POLICY_ALWAYS"}


def test_only_the_first_and_last_steps_are_uncached(compiled):
    uncached = {
        name for name, task in compiled.tasks.items() if not task["cachingOptions"].get("enableCache")
    }
    assert uncached in ({"fingerprint", "assemble"}, {"fingerprint-region", "deliver"})


def test_every_step_gets_the_bucket_s_keys_and_only_the_fetching_step_the_maps(compiled):
    for name, pod in compiled.pods.items():
        variables = {key["envVar"] for secret in pod["secretAsEnv"] for key in secret["keyToEnv"]}
        assert all(secret["optional"] for secret in pod["secretAsEnv"])
        assert {"AWS_SECRET_ACCESS_KEY", "MINIO_SECRET_KEY"} <= variables
        assert ("ROADSEG_GOOGLE_KEY" in variables) == (name in ("fetch", "gather"))


def test_a_step_that_collects_a_loop_also_takes_an_artifact_from_before_it(compiled):
    """Else the launcher cannot download a cached branch's output, unless that is the first branch's."""
    for task in compiled.tasks.values():
        artifacts = task["inputs"].get("artifacts", {}).values()
        producers = {artifact.get("taskOutputArtifact", {}).get("producerTask") for artifact in artifacts}
        assert "for-loop-1" not in producers or producers & {"fetch", "gather"}


def test_the_command_s_options_reach_every_pod(tmp_path):
    options = "--cpus 6 --memory 20Gi --step-cpus 250m --step-memory 1Gi --pull-secret a --pull-secret b"
    in_process(["compile", "--out", f"{tmp_path}/own.yaml", "--gpu-count", "1", *options.split()])
    own = Compiled(tmp_path / "own.yaml")
    assert own.parameters["gpu_count"]["defaultValue"] == "1"
    for name, container in own.containers.items():
        requests = [container["resources"][f"resource{kind}Request"] for kind in ("Cpu", "Memory")]
        assert requests == (["6", "20Gi"] if name in ("train", "predict") else ["250m", "1Gi"])
        assert [secret["secretName"] for secret in own.pods[name]["imagePullSecret"]] == ["a", "b"]


def test_each_component_loads_from_its_own_file(tmp_path, compiled):
    compile_components(tmp_path, cluster=CLUSTER)
    for name, container in compiled.containers.items():
        loaded = load_component_from_file(str(tmp_path / f"{name.replace('-', '_')}.yaml"))
        assert loaded.component_spec.implementation.container.image == container["image"]


def test_bad_options_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.yaml"):
        compile_pipeline(tmp_path / "pipeline.txt")
    with pytest.raises(InputError, match="train, region"):
        compile_pipeline(tmp_path / "pipeline.yaml", name="predict")
    with pytest.raises(InputError, match="24Gi"):
        Cluster(gpu_step_memory="24 gigs")
    with pytest.raises(InputError, match="Secret"):
        Cluster(pull_secrets=("a,b",))


@pytest.fixture(scope="module")
def oldest_protos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oldest")
    packages = [f"{name}=={OLDEST_BACKEND}" for name in ("kfp-pipeline-spec", "kfp-kubernetes")]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder, *packages], check=True
    )
    (folder / "kfp/__init__.py").touch()  # Else the installed kfp is found first.
    return folder


@pytest.mark.slow
def test_the_oldest_backend_in_the_docs_knows_every_field(compiled, oldest_protos):
    assert OLDEST_BACKEND in (Path(__file__).parents[1] / "docs/pipeline.md").read_text()
    path = f"{oldest_protos}:{oldest_protos}/kfp/kubernetes"
    command = [sys.executable, "-c", STRICT_PARSE, oldest_protos, compiled.path]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=True)
