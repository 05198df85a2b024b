"""The Argo template, and as much of Argo's controller as running it takes."""

import json
import re
import tempfile
from pathlib import Path

import yaml

PATH = Path(__file__).parents[2] / "k8s/argo/workflow-template.yaml"
SPEC = yaml.safe_load(PATH.read_text())["spec"]
TEMPLATES = {template["name"]: template for template in SPEC["templates"]}


def by_name(items):
    return {item["name"]: item["value"] for item in items if "value" in item}


DEFAULTS = by_name(SPEC["arguments"]["parameters"])


def run_workflow(launch, folder, **parameters):
    """Call `launch(image, command, environment, disk)` for each pod. `disk` stands for the pod's /tmp."""
    assert parameters.keys() <= DEFAULTS.keys()
    values = DEFAULTS | parameters
    listed = json.dumps([{"name": name, "value": value} for name, value in values.items()])
    workflow = _prefixed("workflow.parameters", values | {"json": listed}) | {"workflow.uid": "0f9c2b7e"}

    def run(name, arguments):
        template = TEMPLATES[name]
        defaults = _fill(by_name(template.get("inputs", {}).get("parameters", [])), workflow)
        scope = workflow | _prefixed("inputs.parameters", defaults | arguments)
        return run_steps(template, scope) if "steps" in template else run_pod(template, scope)

    def run_steps(template, scope):
        for (task,) in template["steps"]:
            arguments = by_name(task.get("arguments", {}).get("parameters", []))
            for item in range(int(_fill(task.get("withSequence", {"count": "1"}), scope)["count"])):
                outputs = run(task["template"], _fill(arguments, scope | {"item": str(item)}))
                scope |= _prefixed(f"steps.{task['name']}.outputs.parameters", outputs)
        return {}

    def run_pod(template, scope):
        container = _fill(template["container"], scope)
        disk = Path(tempfile.mkdtemp(dir=folder))
        command = container["command"] + container["args"]
        launch(container["image"], command, by_name(container.get("env", [])), disk)
        outputs = template.get("outputs", {}).get("parameters", [])
        paths = {output["name"]: Path(output["valueFrom"]["path"]) for output in outputs}
        return {name: (disk / path.relative_to("/tmp")).read_text() for name, path in paths.items()}

    run(SPEC["entrypoint"], {})


def _prefixed(prefix, values):
    return {f"{prefix}.{name}": value for name, value in values.items()}


def _fill(value, scope):
    if isinstance(value, dict):
        return {key: _fill(item, scope) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, scope) for item in value]
    return re.sub(r"\{\{(.+?)\}\}", lambda match: scope[match[1]], value) if isinstance(value, str) else value
