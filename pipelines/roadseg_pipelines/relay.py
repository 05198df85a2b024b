"""How the steps of a local run talk to the command that started them.

kfp.local copies a step's output to its own, a line at a time. Steps write their events there as marked
lines of JSON, which needs no file and so still works on a full disk.
"""

import json
import logging
import os
import signal
import threading
from typing import Literal, NamedTuple

# Environment variables that the command sets for its steps.
MODE = "ROADSEG_LOCAL_RUN"
BRANCH_THREADS = "ROADSEG_BRANCH_THREADS"
QUIET, VERBOSE = "quiet", "verbose"
_MARK = "@roadseg "


class Event(NamedTuple):
    step: str
    kind: Literal["started", "logged", "finished", "failed"]
    text: str = ""
    level: int = logging.INFO
    progress: tuple[float, float] | None = None
    """Done and total, from a log call's `extra={"progress": (done, total)}`."""
    exit_status: int = 0


def send(event: Event) -> None:
    print(f"{_MARK}{json.dumps(event)}", flush=True)


def parse(line: str) -> Event | None:
    _, mark, content = line.partition(_MARK)
    try:
        return Event(*json.loads(content)) if mark else None
    except ValueError:  # Cut short by a kill, or by another thread's output.
        return None


def start(step: str) -> None:
    end_with_command()
    logging.getLogger().handlers = [_Sender(step)]
    logging.getLogger("roadseg").setLevel(logging.DEBUG)
    send(Event(step, "started"))


def end_with_command() -> None:
    """Kill the run's process group once the command is gone, however it went.

    The command alone holds the other end of standard input, and never writes to it.
    """

    def wait() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=wait, daemon=True).start()


class _Sender(logging.Handler):
    def __init__(self, step: str) -> None:
        super().__init__()
        self._step = step

    def emit(self, record: logging.LogRecord) -> None:
        progress = getattr(record, "progress", None)
        send(Event(self._step, "logged", self.format(record), record.levelno, progress))
