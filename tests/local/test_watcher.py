import io
import logging
import sys

import pytest

from roadseg_pipelines.local.watcher import Watcher
from roadseg_pipelines.relay import Event, send

TRAINING = [
    Event("train 0", "started"),
    Event("train 0", "logged", "epoch 1/2 [loss] 0.5", progress=(1, 2)),
    Event("train 0", "logged", "step 7", logging.DEBUG, progress=(1.5, 2)),
    Event("train 0", "logged", "weights are [red]odd", logging.WARNING),
]


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def watch(capsys, caplog):
    caplog.set_level(logging.INFO, "roadseg_pipelines")

    def watch(events):
        for event in events:
            send(event)
        with Watcher() as watcher:
            for line in capsys.readouterr().out.splitlines():
                watcher.read(f"    {line}")
        return watcher

    return watch


def test_progress_is_plain_lines_without_a_terminal(watch, caplog):
    watch(TRAINING)
    assert caplog.messages == ["train 0: epoch 1/2 [loss] 0.5", "train 0: weights are [red]odd"]


def test_progress_is_a_bar_on_a_terminal(watch, caplog, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    watch(TRAINING)
    shown = terminal.getvalue()
    assert "━" in shown and "epoch 1/2 [loss] 0.5" in shown and "weights are [red]odd" in shown
    assert "train 0: epoch" not in shown and not caplog.messages


def test_members_that_fail_alike_give_one_message(watch):
    steps = ["train 0", "train 1"]
    failures = [Event(step, "failed", "No weights.", exit_status=2) for step in steps]
    failure = watch([*(Event(step, "started") for step in steps), *failures]).reported_failure()
    assert (str(failure), failure.exit_status) == ("No weights.", 2)
