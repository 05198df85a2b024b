"""Why a run failed. The API's states carry no message, so it is read from the logs that Argo archives."""

import base64
import re
from typing import Any

import kfp

from roadseg.errors import RoadsegError
from roadseg_pipelines.cluster.connection import explained, host_of
from roadseg_pipelines.cluster.steps import failed_pods

MAX_PODS = 8
MAX_CHARACTERS = 4000
# Kubeflow's launcher and driver start their lines as in `F0102 17:38:24.061939`, and Argo's with `time=`.
_OURS = re.compile(r"^Error in (.+?)(?=^[IWEF]\d{4} \d\d:|^time=|\Z)", re.MULTILINE | re.DOTALL)
_LAUNCHERS = re.compile(r"^F\d{4} [^\]]*\] (.*)", re.MULTILINE)


def causes_of(client: kfp.Client, run: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_cause(client, run.run_id, pod) for pod in failed_pods(run)[:MAX_PODS]))


def cause_in(log: str) -> str:
    """The step's own error message, or else that of Kubeflow's launcher or driver."""
    if found := _OURS.search(log) or _LAUNCHERS.search(log):
        # A log can hold anything, and must not drive the user's terminal.
        text = "".join(c if c.isprintable() or c == "\n" else " " for c in found[1].strip())
        half = MAX_CHARACTERS // 2
        return text if len(text) <= MAX_CHARACTERS else f"{text[:half]} ... {text[-half:]}"
    return "A pod was stopped from outside, as when its node shuts down or runs out of memory."


def _cause(client: kfp.Client, run_id: str, pod: str) -> str:
    try:
        with explained(host_of(client)):
            reply = client._run_api.api_client.call_api(  # kfp.Client has no method for it.
                "/apis/v2beta1/runs/{run}/nodes/{node}/artifacts/main-logs:read",
                "GET",
                path_params={"run": run_id, "node": pod},
                response_type="object",
                auth_settings=["Bearer"],
                _return_http_data_only=True,
            )
    except RoadsegError:
        return f"The server has no log of {pod}. Its pod may have been stopped, or Argo archives no logs."
    return cause_in(base64.b64decode(reply["data"]).decode(errors="replace"))
