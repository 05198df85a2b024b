"""Fit one member, a network or a baseline, and write its weights into a model folder."""

import hashlib
import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from roadseg import storage
from roadseg.artifacts.checkpoint import Checkpoints
from roadseg.artifacts.dataset import Role
from roadseg.artifacts.manifest import manifest_digest
from roadseg.artifacts.model import CLASSIFIER, Architecture, Epoch
from roadseg.artifacts.shards import Shard, ShardsManifest
from roadseg.code_digest import code_digest
from roadseg.models import backend
from roadseg.models.predictor import Predictor
from roadseg.settings.networks import NETWORKS
from roadseg.settings.training import Device, Member
from roadseg.training.fine_tuning import Start
from roadseg.training.samples import Samples
from roadseg.training.validation import validate

log = logging.getLogger(__name__)


class Fitted(NamedTuple):
    predictor: Predictor
    history: tuple[Epoch, ...] = ()
    kept_epoch: int | None = None
    checkpoints: Checkpoints | None = None
    steps: int | None = None
    planned_steps: int | None = None


@dataclass(frozen=True)
class Fitting:
    samples: Samples
    shards: ShardsManifest
    member: Member
    start: Start | None = None

    @property
    def architecture(self) -> Architecture:
        chosen = self.member.model_dump(include={"net", "decoder", "attention", "scale", "grey", "precision"})
        return Architecture(**chosen | self.samples.task.head(self.member), bands=self.samples.bands)

    @property
    def is_classifier(self) -> bool:
        return NETWORKS[self.member.net].kind == "patch classifier"

    @property
    def phases(self) -> dict[Role, list[Shard]]:
        """What the member trains on, in order."""
        both = self.member.additional_epochs and not self.is_classifier
        roles: tuple[Role, ...] = ("additional", "main") if both else ("main",)
        return {role: found for role in roles if (found := self.shards.training(self.member.fold, role))}

    @property
    def validation(self) -> list[Shard]:
        return self.shards.validation(self.member.fold)

    def classifier(self, folder: Path) -> Fitted:
        from roadseg.training.baselines import fit_baseline

        classifier = fit_baseline(self.samples, self.phases["main"], self.member)
        classifier.save(folder / CLASSIFIER)
        return Fitted(classifier.predict)

    def network(
        self, folder: Path, device: Device, checkpoints: storage.Uri | None, started: float
    ) -> Fitted:
        on_gpu = backend.start(device)
        from roadseg.models.saving import save_network
        from roadseg.training.box_loader import BoxLoader
        from roadseg.training.events import write_events
        from roadseg.training.learner import Learner
        from roadseg.training.loader import DataLoader
        from roadseg.training.loop import Training

        member, policy = self.member, backend.precision_policy(self.member.precision, on_gpu)
        log.info("Training %s on the %s in %s", member.net, "GPU" if on_gpu else "CPU", policy)
        learner = Learner(member, self.architecture, self.samples.task, policy, on_gpu, self.start)
        loader = {"maps": DataLoader, "boxes": BoxLoader}[self.samples.task.predicts]
        loaders = {role: loader(self.samples, shards, member) for role, shards in self.phases.items()}
        store = Checkpoints(checkpoints, self._checkpoint_key(policy)) if checkpoints else None
        score = partial(self._validation_iou, learner.predict) if self.validation else None
        live_logs = partial(write_events, store.folder if store else folder)
        training = Training(
            learner, member, loaders, score, store, started, live_logs, self.samples.task.score_name
        )
        history, kept_epoch = training.run()
        save_network(
            learner.network, self.architecture, self.samples.task.predictor, folder, loaders["main"].images()
        )
        write_events(folder, history)
        return Fitted(learner.predict, tuple(history), kept_epoch, store, *training.steps)

    def _validation_iou(self, predictor: Predictor) -> float:
        return validate(predictor, self.samples, self.validation).best_iou()

    def _checkpoint_key(self, policy: str) -> str:
        """A digest of all that decides the weights: the data, the settings with their seed, and the code."""
        weights = self.member.weights_file
        start = storage.file_digests(weights).values() if weights else []
        earlier = manifest_digest(self.start.uri) if self.start else ""
        code = map(code_digest, (__name__, "roadseg.tasks.table"))
        parts = [self.shards.digest, self.member.model_dump_json(), *start, earlier, policy, *code]
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:24]
