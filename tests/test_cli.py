import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from tests.local.commands import roadseg

from roadseg_pipelines.failures import describe


def test_version():
    assert roadseg("--version").stdout == f"roadseg {version('roadseg')}\n"


def test_the_command_line_loads_no_heavy_library():
    code = "import sys, roadseg_pipelines.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"kfp", "numpy", "pydantic", "tensorflow", "google.cloud"} & set(loaded)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "d", "--out", "run", "--set", "train.epoch=1"], "train.epochs"),
        (["--data", "", "--out", "run"], "Cannot use ''"),
        (["--data", "d", "--out", "ftp://bucket/run"], "ftp://bucket/run"),
        (["--data", "d", "--out", "."], "report.html"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_writes_nothing(tmp_path, arguments, message):
    (tmp_path / "report.html").write_text("mine")
    result = roadseg("run", *arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr and len(result.stderr.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux")
def test_a_full_disk_is_a_message():
    with pytest.raises(OSError) as raised:
        Path("/dev/full").write_bytes(b"x")
    assert "disk is full" in str(describe(raised.value))


def test_a_fault_in_the_code_keeps_its_traceback():
    assert describe(KeyError("oops")) is None
