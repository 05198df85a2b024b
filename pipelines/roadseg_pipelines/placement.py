"""How steps are run on a cluster: images, resources, retries and secrets."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kfp import dsl, kubernetes

from roadseg.errors import InputError
from roadseg.settings.area import SECRET_VARIABLES
from roadseg_pipelines.nodes import GPU_RESOURCE

SECRET = "roadseg"
RETRIES = 5
CPU_STEP_CPUS, CPU_STEP_MEMORY = "1", "4Gi"
GPU_STEPS = ("train", "predict")
FETCHING_STEPS = ("fetch", "gather")


@dataclass(frozen=True)
class Cluster:
    image: str = "roadseg:latest"
    """Runs the CPU steps. Pin both images by digest: the backend's cache compares only their names."""
    gpu_image: str = "roadseg-cuda:latest"
    """Runs train and predict."""
    gpu_step_cpus: str = "3"
    gpu_step_memory: str = "11Gi"
    """Both fit a node of 4 vCPUs and 15 GB, the smallest that commonly carries a GPU."""
    retry_preempted: bool = False
    """Retry train and predict however they fail. Backends before 2.18 reject a pipeline that says so."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\d+(\.\d+)?|\d+m", self.gpu_step_cpus):
            raise InputError(f"'{self.gpu_step_cpus}' is not a number of CPUs. Write 8, 0.5 or 500m.")
        if not re.fullmatch(r"\d+[MGT]i?", self.gpu_step_memory):
            raise InputError(f"'{self.gpu_step_memory}' is not an amount of memory. Write 24Gi or 512Mi.")


DEFAULT_CLUSTER = Cluster()


def component(function: Callable[..., Any], cluster: Cluster) -> Any:
    image = cluster.gpu_image if function.__name__ in GPU_STEPS else cluster.image
    return dsl.component(function, base_image=image, install_kfp_package=False, artifact_previews=False)


class Steps:
    """Adds steps to the pipeline being built. Without a cluster, as in a local run, they stay bare."""

    def __init__(self, cluster: Cluster | None, gpu_count: Any) -> None:
        self._cluster = cluster
        self._gpu_count = gpu_count
        self._nodes: dict[str, Any] = {}

    def first(self, function: Callable[..., Any], **arguments: Any) -> Any:
        """The fingerprint step, which also chooses the nodes of the GPU steps."""
        task = self.add(function, **arguments).set_caching_options(False)
        self._nodes = task.outputs
        return task

    def add(self, function: Callable[..., Any], **arguments: Any) -> Any:
        task = component(function, self._cluster or DEFAULT_CLUSTER)(**arguments)
        if self._cluster:
            self._place(task, function.__name__, self._cluster)
        return task

    def _place(self, task: Any, name: str, cluster: Cluster) -> None:
        # The backend gives each task its own retries, in a loop too. Its time limit for them
        # counts from the first attempt, so the default hour would end them mid-training.
        # A preempted pod counts as failed, and the stock policy retries only pods that vanish.
        policy = "Always" if cluster.retry_preempted and name in GPU_STEPS else None
        task.set_retry(RETRIES, backoff_duration="30s", backoff_max_duration="604800s", policy=policy)
        if name in FETCHING_STEPS:
            kubernetes.use_secret_as_env(task, SECRET, {key: key for key in SECRET_VARIABLES}, optional=True)
        if name not in GPU_STEPS:
            task.set_cpu_request(CPU_STEP_CPUS).set_memory_request(CPU_STEP_MEMORY)
            return
        task.set_cpu_request(cluster.gpu_step_cpus).set_memory_request(cluster.gpu_step_memory)
        task.set_accelerator_type(GPU_RESOURCE).set_accelerator_limit(self._gpu_count)
        # Unless it is registered, the compiler does not pass the count into a loop.
        task.register_pipeline_channels([self._gpu_count])
        kubernetes.add_node_selector_json(task, self._nodes["node_selector"])
        kubernetes.add_toleration_json(task, self._nodes["tolerations"])
