"""What every component does around its stage, in a pod and in a local run."""

import logging
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from roadseg import storage
from roadseg.errors import RoadsegError
from roadseg.fingerprints.content import content_digest
from roadseg.fingerprints.job import Job
from roadseg_pipelines.failures import describe
from roadseg_pipelines.local import relay
from roadseg_pipelines.logs import configure_logging

if TYPE_CHECKING:
    from kfp.dsl import Artifact

DIGEST = "digest"
DEFAULT_WORK = "roadseg-work"
CHECKPOINTS = "checkpoints"

log = logging.getLogger(__name__)


@contextmanager
def step(name: str, job_text: str = "{}", *outputs: "Artifact") -> Iterator[Job]:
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
        yield job
        job.check_sources()
        for output in outputs:
            output.metadata[DIGEST] = content_digest(output.path)
    except Exception as error:
        failure = describe(error) or RoadsegError(f"{name} failed.\n{traceback.format_exc().rstrip()}")
        if is_local:
            relay.send(relay.Event(name, "failed", str(failure), exit_status=failure.exit_status))
        else:
            log.error("Error: %s", failure)
        sys.exit(failure.exit_status)
    if is_local:
        relay.send(relay.Event(name, "finished"))


def lasting_folder(work: str, output: "Artifact", name: str) -> str | None:
    """A place that outlives the pod. Outputs do not: they are uploaded only when a step succeeds."""
    if work:
        return storage.join(work, name)
    if storage.is_remote(output.uri):
        return storage.join(f"gs://{output.uri.split('/')[2]}", DEFAULT_WORK, name)
    log.warning("`work` is empty and the pipeline root is not on gs://, so a retry of this step starts over.")
    return None
