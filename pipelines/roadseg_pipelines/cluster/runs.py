"""Start, watch, retry and download runs on Kubeflow Pipelines, through any kfp.Client."""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any

import kfp
from kfp_server_api import ApiException
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from roadseg import storage
from roadseg.artifacts.copying import copy_output
from roadseg.errors import InputError, RoadsegError
from roadseg_pipelines.cluster.causes import causes_of
from roadseg_pipelines.cluster.connection import UnavailableError, explained, host_of
from roadseg_pipelines.cluster.package import read_package
from roadseg_pipelines.cluster.steps import RunStatus, describe, steps_of

POLL_S = 5.0
OUTAGE_S = 300.0
"""How long `wait` bears with a server that does not answer."""
CLOCK_SKEW_S = 60

log = logging.getLogger(__name__)


def submit(
    client: kfp.Client,
    package: storage.Uri,
    parameters: Mapping[str, Any],
    *,
    experiment: str = "roadseg",
    name: str | None = None,
    service_account: str | None = None,
    pipeline_root: str | None = None,
) -> str:
    """Start a run of a compiled pipeline, uploaded as a new version if it has changed. Gives the run's id."""
    with storage.local_copy(package) as path:
        pipeline = read_package(path)
        values = pipeline.checked(parameters)
        with explained(host_of(client)):
            pipeline_id = _shared(lambda: _pipeline_id(client, path, pipeline.name))
            version_id = _shared(lambda: _version_id(client, path, pipeline.name, pipeline_id))
            # No enable_caching: it would also apply to the steps that must always run.
            run = client.run_pipeline(
                experiment_id=_shared(lambda: client.create_experiment(experiment)).experiment_id,
                job_name=name or f"{pipeline.name} {datetime.now(UTC):%Y-%m-%d %H:%M:%S}",
                pipeline_id=pipeline_id,
                version_id=version_id,
                params=values,
                service_account=service_account,
                pipeline_root=pipeline_root,
            )
    log.info("Started %s", _url(client, run.run_id))
    return str(run.run_id)


def _shared(find_or_create: Callable[[], Any]) -> Any:
    """When a submission made at the same moment creates it first, a second look finds it."""
    try:
        return find_or_create()
    except ApiException as error:
        if error.status != HTTPStatus.CONFLICT:
            raise
    return find_or_create()


def _pipeline_id(client: kfp.Client, package: Path, name: str) -> Any:
    namespace = client.get_user_namespace() or None
    found = client.get_pipeline_id(name, namespace=namespace)
    return found or client.upload_pipeline(str(package), name, namespace=namespace).pipeline_id


def _version_id(client: kfp.Client, package: Path, name: str, pipeline_id: str) -> Any:
    version = f"{name}-{hashlib.sha256(package.read_bytes()).hexdigest()[:12]}"
    named = {"predicates": [{"operation": "EQUALS", "key": "display_name", "stringValue": version}]}
    if found := client.list_pipeline_versions(pipeline_id, filter=json.dumps(named)).pipeline_versions:
        return found[0].pipeline_version_id
    return client.upload_pipeline_version(str(package), version, pipeline_id).pipeline_version_id


def _url(client: kfp.Client, run_id: str) -> str:
    return f"{client._get_url_prefix().rstrip('/')}/#/runs/details/{run_id}"


def _get_run(client: kfp.Client, run_id: str) -> Any:
    if not run_id.strip():
        raise InputError("The run id is empty. Give the one that `roadseg submit` printed.")
    with explained(host_of(client)):
        run = client.get_run(run_id)
    if run.error and not run.state:  # How the server says that it could not read its own record.
        raise RoadsegError(f"{host_of(client)} cannot describe run {run_id}: {run.error.message}")
    run.state = run.state or "PENDING"  # Until Argo takes up a run, it has none.
    return run


def status(client: kfp.Client, run_id: str) -> RunStatus:
    run = _get_run(client, run_id)
    causes = causes_of(client, run) if run.state == "FAILED" else ()
    return RunStatus(run_id, run.state, steps_of(run), _url(client, run_id), causes)


def wait(client: kfp.Client, run_id: str) -> RunStatus:
    """Log each step's changes until the run ends, however it ends."""
    patiently = Retrying(
        retry=retry_if_exception_type(UnavailableError),
        wait=wait_fixed(POLL_S),
        stop=stop_after_delay(OUTAGE_S),
        before_sleep=lambda _: log.info("No answer from %s; asking again", host_of(client)),
        reraise=True,
    )
    shown: dict[str, dict[str, int]] = {}
    while True:
        current = patiently(status, client, run_id)
        for step, states in current.steps.items():
            if shown.get(step) != states:
                log.info("%s: %s", step, describe(states))
        if current.ended:
            return current
        shown = current.steps
        time.sleep(POLL_S)


def retry(client: kfp.Client, run_id: str) -> None:
    """Rerun a failed run's failed steps and those after them, under the same id."""
    before = status(client, run_id)
    if before.state != "FAILED":
        raise InputError(f"The state of run {run_id} is {before.state}. Only a failed run can be retried.")
    with explained(host_of(client)):
        client._run_api.run_service_retry_run(run_id)  # kfp.Client has no method for it.
    log.info("Retrying %s", ", ".join(before.failed_steps) or "the run")


def download(client: kfp.Client, run_id: str, out: storage.Uri) -> None:
    """Copy what a finished run published at its `out` parameter."""
    run = _get_run(client, run_id)
    if run.state != "SUCCEEDED":
        raise InputError(
            f"The state of run {run_id} is {run.state}, so it has no results. See `roadseg status {run_id}`."
        )
    source = ((run.runtime_config and run.runtime_config.parameters) or {}).get("out")
    if not source or not storage.is_remote(source):
        raise InputError(
            f"Run {run_id} was given no bucket as `out`. Its results are the output artifact of its "
            f"last step: see {_url(client, run_id)}."
        )
    copy_output(source, out, written_by_s=run.finished_at.timestamp() + CLOCK_SKEW_S)
