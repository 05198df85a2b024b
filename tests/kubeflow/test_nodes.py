import json
import os
from contextlib import ExitStack

import pytest
from tests.kubeflow.deployment import BASELINES, kubectl, until

pytestmark = pytest.mark.slow

GPU, LABEL = "nvidia.com/gpu", "roadseg-test/gpu"


def placement(pod):
    tolerated = [toleration["key"] for toleration in pod["spec"].get("tolerations", [])]
    limit = pod.main["resources"].get("limits", {}).get(GPU)
    return pod["spec"].get("nodeSelector", {}).get(LABEL), GPU in tolerated, limit


def test_only_train_and_predict_ask_for_the_gpu_node(scenario):
    if not (node := os.environ.get("PRETEND_GPU_NODE")):
        pytest.skip("PRETEND_GPU_NODE names no node that the test may label and taint")
    assert GPU not in json.loads(kubectl("get", "node", node, "--output=json"))["status"]["capacity"]

    def capacity(operation, **value):
        patch = [{"op": operation, "path": "/status/capacity/nvidia.com~1gpu", **value}]
        kubectl("patch", "node", node, "--subresource=status", "--type=json", "--patch", json.dumps(patch))

    def trainers():
        return run.pods("train 0") + run.pods("train 1")

    # No card stands behind a pretended GPU.
    run = scenario.submit([*BASELINES, "device=cpu"], gpu_count=1, gpu_type=f"{LABEL}=pretended")
    until(lambda: len(trainers()) == 2)
    assert not any("nodeName" in pod["spec"] for pod in trainers())
    with ExitStack() as cleanup:
        capacity("add", value="4")
        cleanup.callback(capacity, "remove")
        # The taint is brief, as on a cluster of one node it holds up every other pod.
        with ExitStack() as tainted:
            kubectl("taint", "node", node, f"{GPU}=present:NoSchedule")
            tainted.callback(kubectl, "taint", "node", node, f"{GPU}-")
            kubectl("label", "node", node, f"{LABEL}=pretended")
            cleanup.callback(kubectl, "label", "node", node, f"{LABEL}-")
            until(lambda: all(pod["spec"].get("nodeName") == node for pod in trainers()))
        run.finish()

    on_gpu = {f"{step} {member}" for step in ("train", "predict") for member in (0, 1)}
    for pod in run.pods():
        assert placement(pod) == (("pretended", True, "1") if pod.step in on_gpu else (None, False, None))


def test_a_run_on_cpus_names_no_gpu(scenario):
    run = scenario.submit(gpu_count=0, gpu_type=f"{LABEL}=pretended")
    assert {placement(pod) for pod in run.finish().pods()} == {(None, False, None)}
