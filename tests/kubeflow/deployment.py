"""A real Kubeflow, reached as users reach it. docs/testing-kubeflow.md lists the variables."""

import json
import os
import re
import subprocess
import time
from collections import Counter
from dataclasses import dataclass

from tests.local.commands import roadseg

from roadseg import storage

NAMESPACE = os.environ.get("NAMESPACE") or "kubeflow"
ACCOUNT = os.environ.get("SERVICE_ACCOUNT") or "roadseg"
PATIENCE_S = 1800
BASELINES = ["members=logistic,logistic", "augment.variants=0"]
"""Members that train in a second, for the scenarios that are not about training."""


def kubectl(*arguments, text=None):
    command = ["kubectl", "--namespace", NAMESPACE, *arguments]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def until(condition):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(2)
    return value


def succeeds(*arguments):
    result = roadseg(*map(str, arguments))
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def upload(folder, uri):
    for name in storage.list_files(folder):
        storage.put_file(folder / name, f"{uri}/{name}")


def delete(uri):
    for name in storage.list_files(uri):
        storage.remove(f"{uri}/{name}")


def rows(uri):
    return storage.read_bytes(uri).decode().splitlines()


class Pod(dict):
    @property
    def name(self):
        return self["metadata"]["name"]

    @property
    def phase(self):
        return self["status"]["phase"]

    @property
    def step(self):
        """As in `train 1` or `fetch-driver`, from the name of its Argo node."""
        node = self["metadata"]["annotations"]["workflows.argoproj.io/node-name"]
        name = re.sub(r"\(.*?\)", "", node).removesuffix(".executor").rpartition(".")[2]
        branch = re.search(r"\((\d+):", node)
        return f"{name} {branch[1]}" if branch else name

    @property
    def main(self):
        return next(container for container in self["spec"]["containers"] if container["name"] == "main")

    def log(self):
        return kubectl("logs", self.name, "--container=main")

    def evict(self):
        """As `kubectl drain` and the autoscaler do."""
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": self.name}}
        path = f"/api/v1/namespaces/{NAMESPACE}/pods/{self.name}/eviction"
        kubectl("create", "--raw", path, "--filename=-", text=json.dumps(eviction))


@dataclass
class Run:
    id: str
    label: str = "pipeline/runid"

    def pods(self, step=None):
        found = json.loads(kubectl("get", "pods", f"--selector={self.label}={self.id}", "--output=json"))
        return [pod for pod in map(Pod, found["items"]) if step in (None, pod.step)]

    def executed(self, *, besides=()):
        """How many pods each step has had. A cached step has only its driver."""
        known = {pod["metadata"]["uid"] for pod in besides}
        pods = [pod for pod in self.pods() if pod["metadata"]["uid"] not in known]
        return Counter(pod.step for pod in pods if "-driver" not in pod.step)

    def reaches(self, step, phase):
        def pod():
            pods = self.pods()
            found = next((pod for pod in pods if (pod.step, pod.phase) == (step, phase)), None)
            failed = [
                pod for pod in pods if pod.phase == "Failed" and "deletionTimestamp" not in pod["metadata"]
            ]
            assert found or not failed, failed[0].log()
            return found

        return until(pod)

    def finish(self):
        succeeds("status", self.id, "--wait")
        return self

    def fail(self):
        """What `roadseg status` says of the failure."""
        result = roadseg("status", self.id, "--wait")
        assert result.returncode == 1, result.stdout + result.stderr
        return result.stderr


def submit(package, settings=BASELINES, **options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    flags += [f"--set={setting}" for setting in settings]
    return Run(succeeds("submit", "--package", package, "--service-account", ACCOUNT, *flags))
