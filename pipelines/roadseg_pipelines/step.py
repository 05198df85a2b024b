"""What every component does around its stage, in a pod and in a local run."""

import logging
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from roadseg import storage
from roadseg.data.files.content_digest import content_digest
from roadseg.errors import InputError, RoadsegError, TransientError
from roadseg.settings.run import Settings
from roadseg.stages.job import Job
from roadseg_pipelines import relay
from roadseg_pipelines.failures import describe
from roadseg_pipelines.logs import configure_logging
from roadseg_pipelines.pipeline_root import RunFolder, end_generations, join_generation

if TYPE_CHECKING:
    from kfp.dsl import Artifact

DIGEST = "digest"
FROM_SERVICE = "from_service"
"""Marks an artifact that holds a map service's answers, which go out of date."""
CHECKPOINTS = "checkpoints"
PAUSES_S = (5, 20, 60)
"""Before each new attempt after a fault that may pass."""
ATTEMPT = "ROADSEG_STEP_ATTEMPT"

log = logging.getLogger(__name__)


@contextmanager
def step(
    name: str, job_text: str = "{}", *outputs: "Artifact", inputs: Iterable["Artifact | None"] = ()
) -> Iterator[Job]:
    """Import the stage inside this block: TensorFlow reads its threads and log level as it loads."""
    job = Job.model_validate_json(job_text)
    index = job.part[0] if job.part else job.member
    if index is not None:
        name = f"{name} {index}"
        if relay.BRANCH_THREADS in os.environ:
            os.environ["ROADSEG_THREADS"] = os.environ[relay.BRANCH_THREADS]
    configure_logging(verbose=os.environ.get(relay.MODE) == relay.VERBOSE)
    is_local = relay.MODE in os.environ
    if is_local:
        relay.start(name)
    try:
        _check_inputs(inputs)
        yield job
        job.check_sources()
        for output in outputs if is_local else ():  # Only the local cache checks them.
            output.metadata[DIGEST] = content_digest(output.path)
            if "area" in job.sections and job.settings.area.requested:
                output.metadata[FROM_SERVICE] = True
    except Exception as error:
        failure = describe(error) or RoadsegError(f"{name} failed.\n{traceback.format_exc().rstrip()}")
        if is_local:
            relay.send(relay.Event(name, "failed", str(failure), exit_status=failure.exit_status))
        else:
            if isinstance(failure, TransientError):
                _start_again(failure)
            log.error("Error in %s: %s", name, failure)  # cluster/causes.py looks for this form.
        sys.exit(failure.exit_status)
    if is_local:
        relay.send(relay.Event(name, "finished"))


def _check_inputs(inputs: Iterable["Artifact | None"]) -> None:
    """Fail on a deleted input, which Kubeflow's launcher passes on as if it were empty."""
    for artifact in inputs:
        if artifact and storage.is_remote(artifact.uri) and not Path(artifact.path).exists():
            end_generations(artifact.uri)
            raise RoadsegError(
                f"{artifact.uri} has been deleted. Start a new run, which will make it again. A retry cannot."
            )


def _start_again(failure: TransientError) -> None:
    """Replace this process by a new attempt, if any is left. A stock Kubeflow retries no step that exits."""
    attempt = int(os.environ.get(ATTEMPT, "0"))
    if attempt < len(PAUSES_S):
        log.warning("%s\nTrying again in %d s.", failure, PAUSES_S[attempt])
        time.sleep(PAUSES_S[attempt])
        os.execve(sys.executable, sys.orig_argv, os.environ | {ATTEMPT: str(attempt + 1)})


def require_buckets(artifact: "Artifact", **paths: str) -> None:
    """On a cluster, whatever a step writes to a local path is lost with its pod."""
    for name, path in paths.items():
        if path and storage.is_remote(artifact.uri) and not storage.is_remote(path):
            raise InputError(
                f"{name} is {path}, which would be lost with its pod. Give a gs:// or s3:// folder."
            )


def begin_run(settings: Settings, resolved: "Artifact") -> Callable[[Job], str]:
    """Write the settings as the run's first artifact. Returns a function from a job to its JSON."""
    content = settings.model_dump_json(indent=1).encode()
    Path(resolved.path).write_bytes(content)
    generation = join_generation(resolved.uri, content) if storage.is_remote(resolved.uri) else ""
    if generation and settings.area.requested:
        generation += time.strftime(
            " %Y-%m", time.gmtime()
        )  # Roads change, and Kubeflow's cache never expires.
    return lambda job: job.model_copy(update={"generation": generation}).model_dump_json()


def lasting_folder(work: str, output: "Artifact", name: str) -> str | None:
    """A place that outlives the pod. Outputs do not: they are uploaded only when a step succeeds."""
    if work:
        return storage.join(work, name)
    if storage.is_remote(output.uri):
        return storage.join(RunFolder.of(output.uri).work, name)
    log.warning("`work` is empty and the pipeline root is not a bucket, so a retry of this step starts over.")
    return None
