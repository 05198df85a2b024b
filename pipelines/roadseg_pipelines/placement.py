"""How steps are run on a cluster: images, resources, retries and secrets."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kfp import dsl, kubernetes

from roadseg.errors import InputError
from roadseg.settings.area import SECRET_VARIABLES
from roadseg_pipelines.form import asks_for_gpu
from roadseg_pipelines.nodes import GPU_RESOURCE, STEP_CPUS, STEP_MEMORY

SECRET = "roadseg"
STORAGE_VARIABLES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_ENDPOINT_URL",
    "AWS_DEFAULT_REGION",
    "MINIO_ENDPOINT_URL",
    "STORAGE_EMULATOR_HOST",
)
KUBEFLOW_SECRET = "mlpipeline-minio-artifact"
KUBEFLOW_KEYS = {"accesskey": "MINIO_ACCESS_KEY", "secretkey": "MINIO_SECRET_KEY"}
"""The keys of Kubeflow's own object store, which holds the default pipeline root."""
RETRIES = 5
GPU_STEPS = ("train", "predict")
FETCHING_STEPS = ("fetch", "gather")


@dataclass(frozen=True)
class Cluster:
    image: str = "roadseg:latest"
    """Runs the CPU steps. Pin both images by digest: the backend's cache compares only their names."""
    gpu_image: str = "roadseg-cuda:latest"
    """Runs train and predict."""
    gpu_step_cpus: str | None = None
    gpu_step_memory: str | None = None
    """What train and predict request. By default, that depends on whether the run has GPUs."""
    step_cpus: str = STEP_CPUS
    step_memory: str = STEP_MEMORY
    """What the other steps request."""
    pull_secrets: tuple[str, ...] = ()
    gpu_count: str = ""
    """The form's default."""
    retry_preempted: bool = False
    """Retry train and predict however they fail. Backends before 2.18 reject a pipeline that says so."""

    def __post_init__(self) -> None:
        for cpus in filter(None, (self.gpu_step_cpus, self.step_cpus)):
            if not re.fullmatch(r"\d+(\.\d+)?|\d+m", cpus):
                raise InputError(f"'{cpus}' is not a number of CPUs. Write 8, 0.5 or 500m.")
        for memory in filter(None, (self.gpu_step_memory, self.step_memory)):
            if not re.fullmatch(r"\d+[MGT]i?", memory):
                raise InputError(f"'{memory}' is not an amount of memory. Write 24Gi or 512Mi.")
        for name in self.pull_secrets:
            if not re.fullmatch(r"[a-z0-9]([-.a-z0-9]*[a-z0-9])?", name):
                raise InputError(f"'{name}' is not a Secret's name. Give one name to each --pull-secret.")
        if self.gpu_count:
            asks_for_gpu(self.gpu_count, "")


DEFAULT_CLUSTER = Cluster()


def component(function: Callable[..., Any], cluster: Cluster) -> Any:
    image = cluster.gpu_image if function.__name__ in GPU_STEPS else cluster.image
    return dsl.component(function, base_image=image, install_kfp_package=False, artifact_previews=False)


class Steps:
    """Adds steps to the pipeline being built. In a local run they get no resources or retries."""

    def __init__(self, cluster: Cluster | None) -> None:
        self._cluster = cluster
        self._nodes: dict[str, Any] = {}

    def first(self, function: Callable[..., Any], **arguments: Any) -> Any:
        """The fingerprint step, whose outputs include the fields of a NodeRequest."""
        task = self.add(function, **arguments).set_caching_options(False)
        self._nodes = task.outputs
        return task

    def add(self, function: Callable[..., Any], **arguments: Any) -> Any:
        task = component(function, self._cluster or DEFAULT_CLUSTER)(**arguments)
        if self._cluster:
            self._place(task, function.__name__, self._cluster)
        return task

    def _place(self, task: Any, name: str, cluster: Cluster) -> None:
        # The stock policy retries only pods that vanish, as evicted ones do.
        policy = "Always" if cluster.retry_preempted and name in GPU_STEPS else None
        # Argo waits for the back-off even when it will not retry, so a long one would delay every failure.
        # The time limit counts from the first attempt, so the default hour would end a training.
        task.set_retry(RETRIES, backoff_duration="1s", backoff_max_duration="604800s", policy=policy)
        keys = STORAGE_VARIABLES + (tuple(SECRET_VARIABLES) if name in FETCHING_STEPS else ())
        kubernetes.use_secret_as_env(task, SECRET, {key: key for key in keys}, optional=True)
        kubernetes.use_secret_as_env(task, KUBEFLOW_SECRET, KUBEFLOW_KEYS, optional=True)
        if cluster.pull_secrets:
            kubernetes.set_image_pull_secrets(task, list(cluster.pull_secrets))
        if name not in GPU_STEPS:
            task.set_cpu_request(cluster.step_cpus).set_memory_request(cluster.step_memory)
            return
        nodes = self._nodes
        task.set_cpu_request(cluster.gpu_step_cpus or nodes["cpus"])
        task.set_memory_request(cluster.gpu_step_memory or nodes["memory"])
        task.set_accelerator_type(GPU_RESOURCE).set_accelerator_limit(nodes["gpu_limit"])
        # Unless they are registered, the compiler does not pass these into a loop.
        task.register_pipeline_channels([nodes["gpu_limit"], nodes["cpus"], nodes["memory"]])
        kubernetes.add_node_selector_json(task, nodes["node_selector"])
        kubernetes.add_toleration_json(task, nodes["tolerations"])
