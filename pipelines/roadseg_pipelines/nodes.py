"""The nodes that may run a GPU step, in GKE's labels and taints."""

GPU_RESOURCE = "nvidia.com/gpu"
GPU_TYPE_LABEL = "cloud.google.com/gke-accelerator"
SPOT_LABEL = "cloud.google.com/gke-spot"


def gpu_nodes(gpu_type: str, gpu_count: str, spot: bool) -> tuple[dict[str, str], list[dict[str, str]]]:
    """A node selector and tolerations. Other steps have none, so the pools' taints keep them off."""
    selector, taints = {}, []
    if int(gpu_count):
        taints.append(GPU_RESOURCE)
        if gpu_type:
            selector[GPU_TYPE_LABEL] = gpu_type
    if spot:
        taints.append(SPOT_LABEL)
        selector[SPOT_LABEL] = "true"
    return selector, [{"key": key, "operator": "Exists", "effect": "NoSchedule"} for key in taints]
