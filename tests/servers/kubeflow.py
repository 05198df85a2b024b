"""A loopback server that follows the Kubeflow Pipelines v2beta1 REST API, as far as our client goes.

Like a stock 2.17 install, it reports a run's Argo nodes as its task details, leaves empty fields out of its
JSON, refuses a second pipeline or version of one name, and retries only failed runs. It runs nothing:
each look at a run moves it on by one step of the uploaded pipeline.
"""

import base64
import json
import os
import re
import uuid
from datetime import UTC, datetime, timedelta
from email.parser import BytesParser

import pytest
import yaml
from tests.servers.loopback import Loopback, Reply

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
ITERATIONS = 2
WORKFLOW = "roadseg-x7k2p"
FAILURE_LOG = """\
I0102 17:38:24.047167      15 registry.go:68] No task-level plugins enabled, returning no-op dispatcher
[KFP Executor 2027-01-02 17:48:08,813 INFO]: Got executor_input:
Error in predict 0: a.png is cut off.
b.png is cut off.
E0102 17:38:24.050012      15 launcher_v2.go:451] Component failed to execute successfully: exit status 2
F0102 17:38:24.061939      15 main.go:59] failed to execute component: exit status 2
time=2027-01-02T17:38:24.998Z level=INFO msg="sub-process exited" argo=true error="exit status 1"
Error: exit status 1
"""
KINDS = {"STRING": str, "BOOLEAN": bool, "LIST": list, "NUMBER_INTEGER": int, "NUMBER_DOUBLE": float}


class RefusalError(Exception):
    """Its arguments are an HTTP status and a message."""


def steps_in(spec, dag):
    """Container tasks in an order that they could run in, once for each iteration of a loop."""
    done = []
    while ready := [
        name
        for name, task in dag["tasks"].items()
        if name not in done and set(task.get("dependentTasks", ())) <= set(done)
    ]:
        for name in ready:
            done.append(name)
            inner = spec["components"][dag["tasks"][name]["componentRef"]["name"]].get("dag")
            loops = ITERATIONS if "parameterIterator" in dag["tasks"][name] else 1
            yield from list(steps_in(spec, inner)) * loops if inner else [name]


class Run:
    def __init__(self, request, spec):
        self.request = request
        self.steps = list(steps_in(spec, spec["root"]["dag"]))
        self.succeeded = 0
        self.state = "PENDING"
        self.finished = EPOCH
        self.failure_log = FAILURE_LOG

    def advance(self, failing):
        if self.state == "RUNNING" and self.steps[self.succeeded] == failing:
            self.state = "FAILED"
        elif self.state == "RUNNING":
            self.succeeded += 1
            self.state = "SUCCEEDED" if self.succeeded == len(self.steps) else "RUNNING"
            self.finished = datetime.now(UTC)
        elif self.state == "PENDING":
            self.state = "RUNNING"

    def nodes(self):
        """Each node's name, state and children's ids. A stock Argo gives every node attempts, as children."""

        def attempted(name, state, *attempts):
            yield name, state, list(attempts) or [f"{WORKFLOW}-0"]
            yield f"{name}(0)", "FAILED" if len(attempts) > 1 else state, []

        for group in (WORKFLOW, "root", "for-loop-1", "iteration-iterations(0:0)", "iteration-item"):
            yield from attempted(group, self.state)
        for driver in ("root-driver", "iteration-driver", "iteration-item-driver"):
            yield from attempted(driver, "SUCCEEDED")
        for index, step in enumerate(self.steps):
            if index <= self.succeeded:
                state = "SUCCEEDED" if index < self.succeeded else self.state
                yield from attempted(f"{step}-driver", "SUCCEEDED")
                yield from attempted(step, state)
                yield from attempted("executor", state, f"{WORKFLOW}-evicted", f"{WORKFLOW}-{index + 1}")
            elif self.state == "FAILED":  # Argo's "Omitted" has no API state.
                yield from [(f"{step}-driver", None, []), (step, None, [])]
        yield from [(None, None, [])] * self.succeeded  # The cache's entries are listed as tasks too.

    def describe(self):
        tasks = [
            {
                "display_name": name,
                "state": state,
                "start_time": (EPOCH + timedelta(seconds=index)).isoformat(),
                "child_tasks": [{"pod_name": child} for child in children],
            }
            for index, (name, state, children) in enumerate(self.nodes())
        ]
        tasks = [{key: value for key, value in task.items() if value} for task in reversed(tasks)]
        # Until Argo takes up a run, it has no state at all.
        begun = (
            {} if self.state == "PENDING" else {"state": self.state, "run_details": {"task_details": tasks}}
        )
        return self.request | {"finished_at": self.finished.isoformat()} | begun

    def log(self, node):
        if self.state != "FAILED" or node != f"{WORKFLOW}-{self.succeeded + 1}" or self.failure_log is None:
            raise RefusalError(404, "artifact not found: <nil>")
        return {"data": base64.b64encode(self.failure_log.encode()).decode()}


class Kubeflow:
    def __init__(self):
        self.token = None
        self.namespace = None
        """Of the one profile, in multi-user mode."""
        self.failing_step = None
        self.outages = 0
        self.pipelines, self.versions, self.experiments = [], [], []
        self.specs, self.runs = {}, {}

    def answer(self, method, path, query, body):
        if method == "POST" and path in ("pipelines/upload", "pipelines/upload_version"):
            return self.upload(query, body)
        if method == "GET" and path == "healthz":
            return {"apiServerReady": True, "multi_user": bool(self.namespace)}  # The UI's server answers.
        if method == "GET" and path in ("pipelines", "experiments"):
            self.authorize(query)
            return self.listing(path, getattr(self, path), query)
        if method == "GET" and (match := re.fullmatch(r"pipelines/([^/]+)/versions", path)):
            return self.listing(
                "pipeline_versions", [v for v in self.versions if v["pipeline_id"] == match[1]], query
            )
        if method == "POST" and path == "experiments":
            self.authorize(body)
            return self.create(self.experiments, "experiment_id", body)
        if method == "POST" and path == "runs":
            return self.start(body)
        if match := re.fullmatch(r"runs/([^/]+)/nodes/([^/]+)/artifacts/main-logs:read", path):
            return self.runs[match[1]].log(match[2])
        if match := re.fullmatch(r"runs/([^/:]+)(:retry)?", path):
            if match[1] not in self.runs:
                raise RefusalError(404, f"ResourceNotFoundError: Run {match[1]} not found")
            return self.look_or_retry(self.runs[match[1]], method, bool(match[2]))
        raise RefusalError(404, "Not Found")

    def authorize(self, fields):
        if self.namespace and fields.get("namespace") != self.namespace:
            raise RefusalError(403, "PermissionDenied: User is not authorized")

    def listing(self, key, items, query):
        (predicate,) = json.loads(query["filter"])["predicates"]
        assert predicate["operation"] in (1, "EQUALS")
        found = [item for item in items if item[predicate["key"]] == predicate["stringValue"]]
        return {key: found, "total_size": len(found)} if found else {}

    def create(self, items, id_key, fields):
        if any(item["display_name"] == fields["display_name"] for item in items):
            raise RefusalError(409, f"The name {fields['display_name']} already exists")
        items.append(fields | {id_key: str(uuid.uuid4())})
        return items[-1]

    def upload(self, query, content):
        name = {"display_name": query["name"]}
        pipeline = None
        if "pipelineid" not in query:
            self.authorize(query)
            pipeline = self.create(self.pipelines, "pipeline_id", name)
        owner = {"pipeline_id": query.get("pipelineid") or pipeline["pipeline_id"]}
        version = self.create(self.versions, "pipeline_version_id", name | owner)
        self.specs[version["pipeline_version_id"]] = next(yaml.load_all(content, yaml.CSafeLoader))
        return pipeline or version

    def start(self, request):
        assert request["experiment_id"] in [experiment["experiment_id"] for experiment in self.experiments]
        spec = self.specs[request["pipeline_version_reference"]["pipeline_version_id"]]
        declared = spec["root"]["inputDefinitions"]["parameters"]
        for key, value in request["runtime_config"]["parameters"].items():
            if key not in declared or not isinstance(value, KINDS[declared[key]["parameterType"]]):
                raise RefusalError(400, f"Invalid input error: parameter {key}")
        run_id = str(uuid.uuid4())
        self.runs[run_id] = Run(request | {"run_id": run_id}, spec)
        return self.runs[run_id].describe()

    def look_or_retry(self, run, method, retry):
        assert method == ("POST" if retry else "GET")
        if retry:
            if run.state != "FAILED":
                raise RefusalError(409, "Workflow must be Failed/Error to retry")
            run.state = "RUNNING"
            return {}
        if self.outages:
            self.outages -= 1
            raise RefusalError(503, "upstream connect error")
        seen = run.describe()
        run.advance(self.failing_step)
        return seen

    def reply(self, call):
        path = call.path.removeprefix("/pipeline/apis/v2beta1/")
        if path == call.path:  # The dashboard answers every other address with its page.
            return Reply(b"<html></html>", headers={"Content-Type": "text/html"})
        method = "GET" if call.headers["Content-Length"] is None else "POST"
        query = {key: value for key, (value,) in call.query.items()}
        try:
            if self.token and call.headers["Authorization"] != f"Bearer {self.token}":
                raise RefusalError(401, "Unauthenticated")
            status, content = 200, self.answer(method, path, query, body_of(call))
        except RefusalError as refusal:
            status, message = refusal.args
            content = {"error_message" if "upload" in path or "artifacts" in path else "message": message}
        return Reply(json.dumps(content).encode(), status, {"Content-Type": "application/json"})


def body_of(call):
    if call.headers.get_content_maintype() != "multipart":
        return json.loads(call.body or "{}")
    header = f"Content-Type: {call.headers['Content-Type']}\r\n\r\n".encode()
    (part,) = BytesParser().parsebytes(header + call.body).get_payload()
    assert part.get_param("name", header="Content-Disposition") == "uploadfile"
    return part.get_payload(decode=True)


@pytest.fixture
def kubeflow(monkeypatch, tmp_path):
    """The server, with the developer's own kfp settings out of the client's sight."""
    import kfp

    for variable in [name for name in os.environ if name.startswith("KF_PIPELINES_")]:
        monkeypatch.delenv(variable)
    monkeypatch.setattr(kfp.Client, "_LOCAL_KFP_CONTEXT", str(tmp_path / "kfp/context.json"))
    monkeypatch.setattr(kfp.Client, "_NAMESPACE_PATH", str(tmp_path / "no-namespace"))
    server = Kubeflow()
    with Loopback(server.reply) as loopback:
        server.url = f"{loopback.url}/pipeline"
        yield server
