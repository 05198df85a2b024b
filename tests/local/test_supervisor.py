"""Runs that are stopped while their fetch step waits for a map server that never answers."""

import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from tests.local.commands import ROADSEG, roadseg

pytestmark = pytest.mark.skipif(not Path("/proc/self/cmdline").exists(), reason="needs /proc")


def processes_of(folder):
    """The command lines that name the folder, by process id."""
    found = {}
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found[int(file.parent.name)] = file.read_text(errors="replace")
        except OSError:
            continue
    return {pid: line for pid, line in found.items() if str(folder) in line}


def wait_until_gone(folder):
    for _ in range(600):
        if not processes_of(folder):
            return True
        time.sleep(0.05)
    return False


@pytest.fixture
def stuck(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        area = [f"url={url}/{{z}}/{{x}}/{{y}}.png", f"overpass_url={url}/api", "bbox=8.5,47.3,8.51,47.31"]
        command = [*ROADSEG, "run", "--out", tmp_path / "run", *(f"--set=area.{item}" for item in area)]
        # A shell's background jobs ignore SIGINT, and so would their children.
        with subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            try:
                with server.accept()[0]:
                    assert len(processes_of(tmp_path)) >= 3
                    yield process
            finally:
                process.kill()


def test_a_second_run_is_refused_and_ctrl_c_stops_the_first(stuck, tmp_path):
    second = roadseg("demo", "--out", tmp_path / "run")
    assert second.returncode == 1 and "Another run is writing" in second.stderr
    assert stuck.poll() is None

    stuck.send_signal(signal.SIGINT)
    errors = stuck.communicate()[1]
    assert stuck.returncode == 130 and "Repeat the command" in errors and "Traceback" not in errors
    assert wait_until_gone(tmp_path)


@pytest.mark.parametrize("victims", ["command", "runner", "both"])
def test_a_kill_leaves_no_process_and_no_lock(stuck, tmp_path, victims):
    (runner,) = [pid for pid, line in processes_of(tmp_path).items() if "local.runner" in line]
    for pid in {"command": [stuck.pid], "runner": [runner], "both": [runner, stuck.pid]}[victims]:
        os.kill(pid, signal.SIGKILL)
    assert wait_until_gone(tmp_path)
    if victims == "runner":
        assert stuck.wait() == 1 and "fetch ended abruptly" in stuck.stderr.read()
    if victims == "both":
        assert "no training data" in roadseg("run", "--out", tmp_path / "run").stderr
