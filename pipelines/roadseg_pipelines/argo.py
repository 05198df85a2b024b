"""The first step of the Argo template in k8s/argo. It runs the component `fingerprint`.

Usage: python -m roadseg_pipelines.argo FOLDER PARAMETERS_AS_JSON
Argo reads each file that it writes into the folder as an output parameter.
"""

import json
import sys
from pathlib import Path

from kfp.dsl import Artifact

from roadseg import storage
from roadseg.errors import InputError
from roadseg_pipelines.components import fingerprint
from roadseg_pipelines.form import typed
from roadseg_pipelines.graphs import form_of
from roadseg_pipelines.nodes import GPU_RESOURCE, NodeRequest
from roadseg_pipelines.placement import Cluster
from roadseg_pipelines.step import step


def plan(folder: Path, parameters: dict[str, str]) -> None:
    """Check a workflow's parameters, and write its settings, member count and GPU pod patch."""
    fields = form_of(fingerprint)
    form = {
        key: typed(key, text, fields[key].annotation) for key, text in parameters.items() if key in fields
    }
    if not storage.is_remote(out := form.get("out", "")):
        raise InputError(f"out cannot be '{out}', as the steps share no disk. Give a gs:// or s3:// folder.")
    folder.mkdir(parents=True, exist_ok=True)
    members, *others = fingerprint(Artifact(uri=str(folder / "settings")), **form)

    nodes = NodeRequest(*others[-len(NodeRequest._fields) :])
    checked = Cluster(
        gpu_step_cpus=parameters.get("cpus") or nodes.cpus,
        gpu_step_memory=parameters.get("memory") or nodes.memory,
    )
    resources = {
        "requests": {"cpu": checked.gpu_step_cpus, "memory": checked.gpu_step_memory},
        "limits": {GPU_RESOURCE: nodes.gpu_limit} if nodes.gpu_limit else {},
    }
    pod = {
        "nodeSelector": nodes.node_selector,
        "tolerations": nodes.tolerations,
        "containers": [{"name": "main", "resources": resources}],
    }
    (folder / "member_count").write_text(str(len(members)), encoding="utf-8")
    (folder / "gpu_pod").write_text(json.dumps(pod), encoding="utf-8")


if __name__ == "__main__":
    with step("fingerprint"):
        # Argo gives an empty parameter no `value`.
        plan(Path(sys.argv[1]), {p["name"]: p.get("value", "") for p in json.loads(sys.argv[2])})
