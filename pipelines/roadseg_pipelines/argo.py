"""The first step of the Argo template in k8s/argo. Argo reads each file that it writes as a parameter."""

import json
from pathlib import Path

import typer
from pydantic import TypeAdapter, ValidationError

from roadseg import storage
from roadseg.errors import InputError
from roadseg.stages.fingerprint import fingerprint
from roadseg_pipelines.form import read_form
from roadseg_pipelines.nodes import GPU_RESOURCE, gpu_nodes
from roadseg_pipelines.placement import DEFAULT_CLUSTER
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
    gpu_count: str = "0",
    spot: str = "false",
) -> None:
    """Check a workflow's parameters, and write its settings, member count and GPU pod patch."""
    if not storage.is_remote(out):
        raise InputError(f"out cannot be '{out}', as the steps share no disk. Give a gs:// folder.")
    if spot.lower() not in ("true", "false"):
        raise InputError(f"spot cannot be '{spot}'. Give true or false.")
    try:
        assignments = TypeAdapter(list[str]).validate_json(settings)
    except ValidationError:
        raise InputError(f"""settings cannot be '{settings}'. Write ["train.epochs=50"].""") from None
    fields = {"members": members, "train.loss": loss, "export.threshold": threshold}
    resolved = read_form(preset, config, fields, assignments, gpu_count)
    fingerprint(resolved, data=data, labels=labels, additional=additional, test=test, out=out)

    selector, tolerations = gpu_nodes(gpu_type, gpu_count, spot.lower() == "true")
    resources = {
        "requests": {"cpu": DEFAULT_CLUSTER.gpu_step_cpus, "memory": DEFAULT_CLUSTER.gpu_step_memory},
        "limits": {GPU_RESOURCE: gpu_count},
    }
    pod = {
        "nodeSelector": selector,
        "tolerations": tolerations,
        "containers": [{"name": "main", "resources": resources}],
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "settings").write_text(resolved.model_dump_json(), encoding="utf-8")
    (folder / "member_count").write_text(str(len(resolved.members)), encoding="utf-8")
    (folder / "gpu_pod").write_text(json.dumps(pod), encoding="utf-8")


if __name__ == "__main__":
    with step("fingerprint"):
        typer.run(plan)
