"""Start the runner, and see to it that neither it nor a step outlives the call."""

import json
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from roadseg.errors import RoadsegError
from roadseg.hardware import thread_count
from roadseg_pipelines import relay
from roadseg_pipelines.local.watcher import Watcher
from roadseg_pipelines.local.work import WorkFolder
from roadseg_pipelines.logs import is_verbose

BRANCHES_AT_ONCE = 2  # kfp.local's fixed limit.
TRAINING_STEPS = ("augment", "train")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    ran: tuple[str, ...]
    """The steps that ran, such as `train 2`, in the order of their start."""
    reused: tuple[str, ...]
    """The component of each step that was served from the cache."""


def execute(
    pipeline: str,
    arguments: dict[str, Any],
    work: WorkFolder,
    *,
    branches: int,
    before_training: Callable[[], None] | None = None,
) -> Outcome:
    """`before_training` is called once the data has passed its checks, unless no member is to be trained."""
    work.tidy()
    work.arguments.write_text(json.dumps(arguments))
    command = [sys.executable, "-m", "roadseg_pipelines.local.runner", pipeline, str(work.path)]
    with (
        Watcher() as watcher,
        work.log.open("wb", buffering=0) as log_file,
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,  # Its closing tells the runner and the steps that this process is gone.
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=_environment(work, branches),
            start_new_session=True,
        ) as runner,
    ):
        assert runner.stdout
        try:
            for line in runner.stdout:
                watcher.read(line.decode(errors="replace"))
                log_file.write(line)
                if before_training and watcher.ran and watcher.ran[-1].startswith(TRAINING_STEPS):
                    before_training()
                    before_training = None
            runner.wait()
        except KeyboardInterrupt:
            if failure := watcher.reported_failure():
                log.error("Error: %s", failure)
            log.warning("Stopped. Repeat the command to go on from here.")
            raise
        finally:
            # Steps publish atomically and checkpoint as they go, so they need no time to wind down.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(runner.pid, signal.SIGKILL)
            work.mark_used(watcher.reused_keys)
    if runner.returncode:
        raise watcher.reported_failure() or RoadsegError(
            f"{watcher.silent_failure()}\nThe full log is {work.log}."
        )
    return Outcome(tuple(watcher.ran), tuple(watcher.reused))


def _environment(work: WorkFolder, branches: int) -> dict[str, str]:
    threads = thread_count() // min(branches, BRANCHES_AT_ONCE)
    return {
        **os.environ,
        relay.MODE: relay.VERBOSE if is_verbose() else relay.QUIET,
        relay.BRANCH_THREADS: str(max(threads, 1)),
        "TMPDIR": str(work.tmp),  # kfp leaves a folder for each step, and a killed stage leaves more.
        "TF_FORCE_GPU_ALLOW_GROWTH": "true",  # Else the first branch takes all of a GPU's memory.
        "PYTHONSAFEPATH": "1",  # Else a user's random.py in the current folder shadows Python's.
        "PYTHONUNBUFFERED": "1",
    }
