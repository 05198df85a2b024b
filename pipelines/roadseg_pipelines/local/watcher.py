"""Follow a local run through the lines that its runner prints, and show the user how it goes."""

import logging
import re
import sys
from collections import deque
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column

from roadseg.errors import InputError, RoadsegError
from roadseg_pipelines import relay

_CACHE_HIT = re.compile(r"Task (\S+) cache hit \(key=(\w+)\)")

log = logging.getLogger(__name__)


class Watcher:
    """On a terminal each running step has a bar. Elsewhere its progress comes as plain lines."""

    def __init__(self) -> None:
        self.ran: list[str] = []
        self.reused: list[str] = []
        self.reused_keys: list[str] = []
        self._running: dict[str, TaskID] = {}
        self._failures: list[relay.Event] = []
        self._last_lines: deque[str] = deque(maxlen=15)
        console = Console(stderr=True)
        self._has_bars = (
            sys.stderr.isatty() and console.is_interactive and log.getEffectiveLevel() == logging.INFO
        )
        self._bars = Progress(
            SpinnerColumn(),
            TextColumn("{task.description:<12}"),
            BarColumn(bar_width=20),
            TimeElapsedColumn(),
            TextColumn("{task.fields[text]}", markup=False, table_column=Column(no_wrap=True, ratio=1)),
            console=console,
            expand=True,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            disable=not self._has_bars,
        )

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._has_bars:
            self._bars.stop()

    def read(self, line: str) -> None:
        if event := relay.parse(line):
            self._show(event)
        elif text := line.strip():
            log.debug("%s", text)
            self._last_lines.append(text)
            if hit := _CACHE_HIT.search(text):
                self.reused.append(hit[1])
                self.reused_keys.append(hit[2])
                self._say(f"{hit[1]}: unchanged, reused")

    def reported_failure(self) -> RoadsegError | None:
        """What the steps said went wrong. Members that fail alike are reported once."""
        if not self._failures:
            return None
        message = "\n".join(dict.fromkeys(event.text for event in self._failures))
        is_input = all(event.exit_status == InputError.exit_status for event in self._failures)
        return InputError(message) if is_input else RoadsegError(message)

    def silent_failure(self) -> str:
        """For a run that ended with no step's report."""
        if self._running:
            return (
                f"{', '.join(self._running)} ended abruptly, perhaps for lack of memory. "
                "Repeat the command to go on from there."
            )
        return "\n".join(["The run ended abruptly. Its last lines were:", *self._last_lines])

    def _show(self, event: relay.Event) -> None:
        if event.kind == "started":
            self.ran.append(event.step)
            self._running[event.step] = self._bars.add_task(event.step, total=None, text="")
        elif event.step in self._running:
            (self._advance if event.kind == "logged" else self._end)(event, self._running[event.step])

    def _advance(self, event: relay.Event, bar: TaskID) -> None:
        if event.progress:
            self._bars.update(bar, completed=event.progress[0], total=event.progress[1])
        if not (event.progress and self._has_bars):
            self._say(f"{event.step}: {event.text}", event.level)
        elif event.level >= logging.INFO:
            self._bars.update(bar, text=event.text)

    def _end(self, event: relay.Event, bar: TaskID) -> None:
        task = next(task for task in self._bars.tasks if task.id == bar)
        self._bars.remove_task(self._running.pop(event.step))
        if event.kind == "finished":
            last = f" ({task.fields['text']})" if task.fields["text"] else ""
            self._say(f"{event.step}: done in {task.elapsed:.1f} s{last}")
            return
        self._failures.append(event)
        if self._running:
            self._say(f"{event.step}: failed. The other branches finish first; Ctrl-C shows the cause now.")
        elif event.exit_status != InputError.exit_status:
            self._say(f"{event.step}: failed")

    def _say(self, text: str, level: int = logging.INFO) -> None:
        if not self._has_bars:
            log.log(level, "%s", text)
        elif log.isEnabledFor(level):
            self._bars.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)
