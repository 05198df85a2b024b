"""The loop's rules, with a learner whose one weight counts its steps."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from roadseg import storage
from roadseg.artifacts.checkpoint import Checkpoints
from roadseg.errors import RoadsegError
from roadseg.settings.training import Member
from roadseg.training import loop

pytest_plugins = ["tests.servers.gcs", "tests.servers.s3"]


class Counter:
    def __init__(self, loss=1.0):
        self.weights, self.rates, self.loss = [np.array(0)], [], loss

    state = property(lambda self: self.weights, lambda self, values: setattr(self, "weights", values))

    def step(self, batch, learning_rate):
        self.weights = [self.weights[0] + 1]
        self.rates.append(learning_rate)
        return self.loss

    def reset_optimizer(self):
        self.rates.append("reset")


def train(scores, store=None, learner=None, roles=("main",), steps=1, **keys):
    learner = learner or Counter()
    loader = SimpleNamespace(epoch_steps=steps, batches=lambda first: (n for n in itertools.count(first)))
    validate = None if scores is None else iter(scores).__next__
    training = loop.Training(learner, Member(**keys), dict.fromkeys(roles, loader), validate, store, 0)
    history, kept = training.run()
    learner.counted_steps = training.steps
    return learner, history, kept


def test_the_best_epoch_survives_an_interruption(root):
    store = Checkpoints(root, "key")
    with pytest.raises(StopIteration):
        train([0.5, 0.8], store, epochs=3)
    learner, history, kept = train([0.6], store, epochs=3)
    assert [epoch.validation_iou for epoch in history] == [0.5, 0.8, 0.6]
    assert (len(learner.rates), kept, learner.weights[0]) == (1, 1, 2)
    assert storage.list_files(store.folder) == ["00002.npz", "00003.npz"]


def test_the_last_epoch_is_kept_on_request():
    learner, _, kept = train([0.5, 0.8, 0.6], epochs=3, keep="last")
    assert (kept, learner.weights[0]) == (2, 3)


def test_a_half_written_checkpoint_falls_back_to_the_one_before(root):
    store = Checkpoints(root, "key")
    train([0.1, 0.2], store, epochs=2)
    newest = storage.join(store.folder, "00002.npz")
    storage.write_bytes(newest, storage.read_bytes(newest)[:300])
    assert [epoch.validation_iou for epoch in train([0.3], store, epochs=2)[1]] == [0.1, 0.3]


def test_plateau_and_patience_carry_over_a_resume(tmp_path):
    keys = {"schedule": "plateau", "plateau_epochs": 2, "patience": 5, "learning_rate": 8, "epochs": 99}
    store = Checkpoints(tmp_path, "key")
    with pytest.raises(StopIteration):
        train([0.5, 0.4, 0.4, 0.4], store, **keys)
    history = train([0.4] * 9, store, **keys)[1]
    assert [epoch.learning_rate for epoch in history] == [8, 8, 8, 4, 4, 2]


def test_two_phases_have_their_own_rates_and_optimizer_state():
    keys = {"additional_epochs": 2, "epochs": 1, "additional_learning_rate": 4, "learning_rate": 1}
    learner, history, kept = train(None, roles=("additional", "main"), schedule="plateau", **keys)
    assert learner.rates == [4, 4, "reset", 1]
    assert [epoch.phase for epoch in history] == ["additional", "additional", "main"]
    assert (kept, learner.weights[0]) == (2, 3)


def test_the_steps_that_a_time_limit_cuts_are_counted_once_even_after_a_resume(tmp_path):
    keys = {"roles": ("additional", "main"), "additional_epochs": 2, "epochs": 10, "steps": 140}
    for _ in range(2):
        learner = train(None, Checkpoints(tmp_path, "key"), minutes=1e-9, **keys)[0]
        assert learner.counted_steps == (5 + 1, 1680)


def test_stopping_for_lack_of_progress_cuts_no_steps():
    assert train([0.5, 0.4], epochs=9, patience=1, steps=3)[0].counted_steps == (6, 6)


def test_a_nan_loss_fails():
    with pytest.raises(RoadsegError, match="loss became nan"):
        train(None, learner=Counter(float("nan")))


@pytest.mark.parametrize(("minutes", "steps"), [(5, 300), (60, 1000)])
def test_the_cosine_schedule_ends_within_the_time_limit(monkeypatch, minutes, steps):
    learner = Counter()
    clock = learner.rates.__len__  # A second a step.
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=clock, time=clock))
    history = train(None, learner=learner, steps=100, epochs=10, minutes=minutes, learning_rate=1)[1]
    assert len(history) == 10
    assert learner.counted_steps == (len(learner.rates), 1000)
    assert len(learner.rates) == pytest.approx(steps, abs=3)
    assert learner.rates[0] < 0.02 > learner.rates[-1]
    assert max(learner.rates) > 0.99
