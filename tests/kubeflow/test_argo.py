import json
import os
import shlex
import subprocess
from itertools import pairwise

import pytest
from tests.k8s.workflow import PATH
from tests.kubeflow.deployment import ACCOUNT, NAMESPACE, Run, kubectl, rows, until
from tests.kubeflow.test_failures import AFTER_MEMBER_1

pytestmark = pytest.mark.slow


def argo(*arguments):
    return subprocess.check_output(["argo", "--namespace", NAMESPACE, *arguments], text=True).strip()


def outcome(workflow):
    def ended():
        phase = kubectl("get", "workflow", workflow.id, "--output=jsonpath={.status.phase}")
        return phase if phase in ("Succeeded", "Failed", "Error") else None

    return until(ended)


def resources():
    """The template takes as parameters what `roadseg compile` takes as options."""
    words = shlex.split(os.environ.get("COMPILE_FLAGS", "").replace("=", " "))
    options = {flag.removeprefix("--").replace("-", "_"): value for flag, value in pairwise(words)}
    return {name: options[name] for name in ("cpus", "memory", "step_cpus", "step_memory") if name in options}


def test_the_template_runs_and_argo_retry_reruns_only_what_failed(scenario):
    kubectl("apply", "--filename", PATH)
    parameters = {"image": os.environ["IMAGE"], "gpu_image": os.environ["GPU_IMAGE"], "gpu_count": "0"}
    parameters |= (
        scenario.paths | resources() | {"settings": json.dumps(scenario.settings_with_earlier_model())}
    )
    flags = [f"--parameter={name}={value}" for name, value in parameters.items()]
    name = argo("submit", "--from=workflowtemplate/roadseg", "--serviceaccount", ACCOUNT, "-o=name", *flags)
    workflow = Run(name, label="workflows.argoproj.io/workflow")

    workflow.reaches("fingerprint", "Succeeded")
    restore = scenario.lose_model()
    assert outcome(workflow) == "Failed"
    (failed,) = workflow.pods("train 1")
    assert "is not a finished model" in failed.log()
    before = workflow.pods()

    restore()
    argo("retry", name)
    assert outcome(workflow) == "Succeeded"
    assert workflow.executed(besides=before) == AFTER_MEMBER_1
    assert len(rows(f"{scenario.folder}/run/submission.csv")) > 1
