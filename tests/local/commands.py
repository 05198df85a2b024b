"""Run the real `roadseg` command."""

import subprocess
import sys

ROADSEG = [sys.executable, "-P", "-m", "roadseg_pipelines"]


def roadseg(*arguments, **options):
    return subprocess.run([*ROADSEG, *arguments], capture_output=True, text=True, **options)
