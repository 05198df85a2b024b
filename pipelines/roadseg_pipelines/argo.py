"""The first step of the Argo template in k8s/argo. Argo reads each file that it writes as a parameter."""

import json
from pathlib import Path

import typer
from pydantic import TypeAdapter, ValidationError

from roadseg import storage
from roadseg.errors import InputError
from roadseg.stages.fingerprint import fingerprint
from roadseg_pipelines.form import asks_for_gpu, nodes_for, read_form
from roadseg_pipelines.nodes import GPU_RESOURCE
from roadseg_pipelines.placement import Cluster
from roadseg_pipelines.step import step


def plan(
    folder: Path,
    data: str = "",
    labels: str = "",
    additional: str = "",
    test: str = "",
    out: str = "",
    preset: str = "default",
    config: str = "",
    members: str = "",
    loss: str = "",
    threshold: str = "",
    settings: str = "[]",
    gpu_type: str = "",
    gpu_count: str = "",
    spot: str = "false",
    cpus: str = "",
    memory: str = "",
) -> None:
    """Check a workflow's parameters, and write its settings, member count and GPU pod patch."""
    if not storage.is_remote(out):
        raise InputError(f"out cannot be '{out}', as the steps share no disk. Give a gs:// or s3:// folder.")
    if spot.lower() not in ("true", "false"):
        raise InputError(f"spot cannot be '{spot}'. Give true or false.")
    try:
        assignments = TypeAdapter(list[str]).validate_json(settings)
    except ValidationError:
        raise InputError(f"""settings cannot be '{settings}'. Write ["train.epochs=50"].""") from None
    fields = {"members": members, "train.loss": loss, "export.threshold": threshold}
    resolved = read_form(preset, config, fields, assignments, asks_for_gpu(gpu_count, gpu_type))
    nodes = nodes_for(resolved, gpu_count, gpu_type, spot.lower() == "true")
    cluster = Cluster(gpu_step_cpus=cpus or nodes.cpus, gpu_step_memory=memory or nodes.memory)
    fingerprint(resolved, data=data, labels=labels, additional=additional, test=test, out=out)

    resources = {
        "requests": {"cpu": cluster.gpu_step_cpus, "memory": cluster.gpu_step_memory},
        "limits": {GPU_RESOURCE: nodes.gpu_limit} if nodes.gpu_limit else {},
    }
    pod = {
        "nodeSelector": nodes.node_selector,
        "tolerations": nodes.tolerations,
        "containers": [{"name": "main", "resources": resources}],
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "settings").write_text(resolved.model_dump_json(), encoding="utf-8")
    (folder / "member_count").write_text(str(len(resolved.members)), encoding="utf-8")
    (folder / "gpu_pod").write_text(json.dumps(pod), encoding="utf-8")


if __name__ == "__main__":
    with step("fingerprint"):
        typer.run(plan)
