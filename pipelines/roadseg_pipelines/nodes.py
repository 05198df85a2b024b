"""What a train or predict pod asks of its node. Other pods ask for nothing, so taints keep them away."""

import os
from typing import NamedTuple

from roadseg.errors import TransientError

GPU_RESOURCE = "nvidia.com/gpu"
GPU_TYPE_LABEL = "cloud.google.com/gke-accelerator"
SPOT_LABEL = "cloud.google.com/gke-spot"
STEP_CPUS, STEP_MEMORY = "1", "4Gi"
GPU_STEP_CPUS, GPU_STEP_MEMORY = "3", "11Gi"
"""Both fit a node of 4 vCPUs and 15 GB, the smallest that commonly carries a GPU."""


class NodeRequest(NamedTuple):
    node_selector: dict[str, str]
    tolerations: list[dict[str, str]]
    gpu_limit: str
    """Empty for none, as Kubernetes lets a pod onto GPU nodes even if it asks for 0 of them."""
    cpus: str
    memory: str


def node_request(gpu: bool, gpu_type: str, spot: bool) -> NodeRequest:
    """`gpu_type` is a GKE accelerator's name, or any node label as LABEL=VALUE."""
    selector, taints = {}, []
    if gpu:
        taints.append(GPU_RESOURCE)
        label, _, value = gpu_type.rpartition("=")
        if value.strip():
            selector[label.strip() or GPU_TYPE_LABEL] = value.strip()
    if spot:
        taints.append(SPOT_LABEL)
        selector[SPOT_LABEL] = "true"
    tolerations = [{"key": key, "operator": "Exists", "effect": "NoSchedule"} for key in taints]
    resources = ("1", GPU_STEP_CPUS, GPU_STEP_MEMORY) if gpu else ("", STEP_CPUS, STEP_MEMORY)
    return NodeRequest(selector, tolerations, *resources)


def on_gke() -> bool:
    """Whether this is a pod on GKE. Every account may read the version, as in v1.34.1-gke.1431000."""
    if "KUBERNETES_SERVICE_HOST" not in os.environ:
        return False
    from kubernetes import client, config
    from urllib3.exceptions import HTTPError

    config.load_incluster_config()
    try:
        return "-gke" in client.VersionApi().get_code(_request_timeout=10).git_version
    except (client.ApiException, HTTPError) as error:
        raise TransientError(f"Cannot ask Kubernetes for its version ({error}). Give gpu_count.") from None
