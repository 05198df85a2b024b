"""Run the real `roadseg` command."""

import subprocess
import sys

import pytest
from typer.testing import CliRunner

from roadseg_pipelines import cli

ROADSEG = [sys.executable, "-P", "-m", "roadseg_pipelines"]


def roadseg(*arguments, **options):
    return subprocess.run([*ROADSEG, *arguments], capture_output=True, text=True, **options)


def in_process(arguments):
    """The standard output of a command that succeeds, without the cost of starting Python."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cli, "configure_logging", lambda verbose: None)  # It would replace pytest's handlers.
        outcome = CliRunner().invoke(cli.app, arguments, catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome.stdout
