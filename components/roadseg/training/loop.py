"""The training loop: phases, epochs, the best weights, checkpoints and the time limit."""

import logging
import math
import statistics
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from roadseg.artifacts.checkpoint import Checkpoint, Checkpoints
from roadseg.artifacts.dataset import Role
from roadseg.artifacts.model import Epoch
from roadseg.errors import RoadsegError
from roadseg.settings.training import Member
from roadseg.training.loader import Loader
from roadseg.training.schedule import Phase, Progress

if TYPE_CHECKING:
    from roadseg.training.learner import Learner

log = logging.getLogger(__name__)


@dataclass
class Training:
    learner: "Learner"
    member: Member
    loaders: Mapping[Role, Loader]
    """One for each phase, in order."""
    validation_iou: Callable[[], float] | None
    checkpoints: Checkpoints | None
    started: float
    """When the time limit began to count."""
    after_epoch: Callable[[list[Epoch]], None] = lambda history: None
    score_name: str = "IoU"

    def __post_init__(self) -> None:
        member = self.member
        epochs = {"additional": member.additional_epochs, "main": member.epochs}
        rates = {"additional": member.additional_learning_rate, "main": None}
        self._phases = [
            Phase(role, epochs[role], loader.epoch_steps, rates[role] or member.learning_rate)
            for role, loader in self.loaders.items()
        ]
        self._progress = Progress()
        self._best: list[np.ndarray] = []
        self._step_s: deque[float] = deque(maxlen=200)
        self._between_epochs_s: deque[float] = deque(maxlen=3)

    def run(self) -> tuple[list[Epoch], int]:
        """Leave the kept weights in the learner. Returns every epoch, and the index of the kept one."""
        self._resume()
        while True:
            phase = self._phases[self._progress.phase]
            while not self._progress.ends(phase, self.member) and not self._out_of_time():
                self._epoch(phase)
            if not self._progress.ends(phase, self.member):
                self._progress.steps_cut += (phase.epochs - self._progress.epoch) * phase.epoch_steps
            if self._best:
                self.learner.weights = self._best
            if phase is self._phases[-1]:
                break
            self.learner.reset_optimizer()
            self._progress, self._best = self._progress.next_phase(), []
        history, best = self._progress.history, self._progress.best_epoch
        return history, best if self._best and best is not None else len(history) - 1

    @property
    def steps(self) -> tuple[int, int]:
        """How many ran, and how many would have without the time limit."""
        return self._progress.steps_run, self._progress.steps_run + self._progress.steps_cut

    def _resume(self) -> None:
        if checkpoint := self.checkpoints and self.checkpoints.latest():
            self._progress = Progress.model_validate_json(checkpoint.progress)
            self.learner.state, self._best = checkpoint.state, checkpoint.best
            self.started -= self._progress.seconds
            log.info("Resuming after epoch %d", len(self._progress.history))

    def _epoch(self, phase: Phase) -> None:
        began, progress = time.monotonic(), self._progress
        losses, learning_rate = self._steps(phase)
        progress.steps_run += len(losses)
        progress.steps_cut += phase.epoch_steps - len(losses)
        stepped = time.monotonic()
        epoch = Epoch(
            phase=phase.role,
            loss=statistics.fmean(losses),
            learning_rate=learning_rate,
            validation_iou=self.validation_iou() if self.validation_iou else None,
            seconds=time.monotonic() - began,
            ended_s=time.time(),
        )
        if progress.record(epoch, self.member) and self.validation_iou and self.member.keep == "best":
            self._best = self.learner.weights
        progress.seconds = time.monotonic() - self.started
        if self.checkpoints:
            checkpoint = Checkpoint(progress.model_dump_json().encode(), self.learner.state, self._best)
            self.checkpoints.save(len(progress.history), checkpoint)
        self.after_epoch(progress.history)
        self._between_epochs_s.append(time.monotonic() - stepped)

        line = f"{phase.role} data, epoch {progress.epoch}/{phase.epochs}: loss {epoch.loss:.4f}"
        if epoch.validation_iou is not None:
            line += f", validation {self.score_name} {epoch.validation_iou:.4f}"
        if len(losses) < phase.epoch_steps:
            line += f", cut to {len(losses)} of {phase.epoch_steps} steps by the time limit"
        log.info("%s, %.0f s", line, epoch.seconds, extra=self._bar(0))

    def _steps(self, phase: Phase) -> tuple[list[float], float]:
        """One epoch's losses, and its mean learning rate."""
        progress, losses, rates = self._progress, [], []
        done = 0.0  # Counts planned steps. When time is short, one real step counts as several.
        seconds_left = self._seconds_left()
        with closing(self.loaders[phase.role].batches(progress.step)) as batches:
            while done < phase.epoch_steps:
                began = time.monotonic()
                rates.append(progress.learning_rate(phase, self.member, (done + 0.5) / phase.epoch_steps))
                losses.append(self.learner.step(next(batches), rates[-1]))
                if not math.isfinite(losses[-1]):
                    raise RoadsegError(
                        f"The loss became {losses[-1]} in epoch {progress.epoch + 1}, so no model was "
                        "written. Lower train.learning_rate, or set train.precision=float32."
                    )
                progress.step += 1
                if not self._step_s:
                    seconds_left = self._seconds_left()  # The first step also builds the graph.
                self._step_s.append(time.monotonic() - began)
                done += 1 / max(self._pace(seconds_left), 1 / phase.epoch_steps)
                log.debug("step %d", progress.step, extra=self._bar(min(done / phase.epoch_steps, 1)))
        return losses, statistics.fmean(rates)

    def _pace(self, seconds_left: float) -> float:
        if len(self._step_s) < 5 or math.isinf(seconds_left):
            return 1
        between = statistics.median_low(self._between_epochs_s or [0])
        return self._progress.pace(self._phases, seconds_left, statistics.median(self._step_s), between)

    def _seconds_left(self) -> float:
        return (self.member.minutes or math.inf) * 60 - (time.monotonic() - self.started)

    def _out_of_time(self) -> bool:
        # Every phase runs at least one epoch, even past the time limit.
        if late := self._progress.epoch > 0 and self._seconds_left() <= 0:
            log.info("Stopping at the time limit of %g minutes", self.member.minutes)
        return late

    def _bar(self, epoch_share: float) -> dict[str, tuple[float, int]]:
        earlier = sum(phase.epochs for phase in self._phases[: self._progress.phase])
        total = sum(phase.epochs for phase in self._phases)
        return {"progress": (earlier + self._progress.epoch + epoch_share, total)}
