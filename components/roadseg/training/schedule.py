"""Where a training stands, and the rules that move it on: learning rate, stopping, and the time limit."""

import math
from dataclasses import dataclass

from pydantic import BaseModel

from roadseg.artifacts.dataset import Role
from roadseg.artifacts.model import Epoch
from roadseg.settings.training import Member

WARM_UP_SHARE = 0.05


@dataclass(frozen=True)
class Phase:
    role: Role
    epochs: int
    epoch_steps: int
    learning_rate: float


class Progress(BaseModel):
    """With the network's and optimizer's variables, all that a training needs to resume."""

    history: list[Epoch] = []
    seconds: float = 0
    steps_run: int = 0
    steps_cut: int = 0
    """Those that the time limit left out."""
    phase: int = 0
    # The rest start again with each phase.
    epoch: int = 0
    step: int = 0
    best_score: float | None = None
    best_epoch: int | None = None
    stalled_epochs: int = 0
    rate_factor: float = 1

    def record(self, epoch: Epoch, member: Member) -> bool:
        """Count a finished epoch, and tell whether it is the phase's best so far."""
        self.history.append(epoch)
        self.epoch += 1
        score = -epoch.loss if epoch.validation_iou is None else epoch.validation_iou
        if self.best_score is None or score > self.best_score:
            self.best_score, self.best_epoch, self.stalled_epochs = score, len(self.history) - 1, 0
            return True
        self.stalled_epochs += 1
        if member.schedule == "plateau" and self.stalled_epochs % member.plateau_epochs == 0:
            self.rate_factor /= 2
        return False

    def ends(self, phase: Phase, member: Member) -> bool:
        return self.epoch >= phase.epochs or self.stalled_epochs >= (member.patience or math.inf)

    def next_phase(self) -> "Progress":
        kept = self.model_dump(include={"history", "seconds", "steps_run", "steps_cut"})
        return Progress(**kept, phase=self.phase + 1)

    def learning_rate(self, phase: Phase, member: Member, epoch_share: float) -> float:
        if member.schedule == "plateau":
            return phase.learning_rate * self.rate_factor
        done = (self.epoch + epoch_share) / phase.epochs
        if done < WARM_UP_SHARE:
            return phase.learning_rate * done / WARM_UP_SHARE
        return (
            phase.learning_rate * (1 + math.cos(math.pi * (done - WARM_UP_SHARE) / (1 - WARM_UP_SHARE))) / 2
        )

    def pace(self, phases: list[Phase], seconds_left: float, step_s: float, between_epochs_s: float) -> float:
        """The share of their steps that the remaining epochs can take in the time left."""
        epochs = [p.epochs - (self.epoch if i == 0 else 0) for i, p in enumerate(phases[self.phase :])]
        steps = sum(count * p.epoch_steps for count, p in zip(epochs, phases[self.phase :], strict=True))
        return min(max((seconds_left - sum(epochs) * between_epochs_s) / (steps * step_s), 0), 1)
