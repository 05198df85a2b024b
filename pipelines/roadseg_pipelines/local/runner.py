"""The process in which kfp.local runs a pipeline. It takes over `print` and logging, so it gets its own.

Usage: python -m roadseg_pipelines.local.runner PIPELINE WORK_FOLDER
"""

import json
import logging
import shlex
import sys
from pathlib import Path
from typing import Any

from kfp import dsl, local
from kfp.local import cache, placeholder_utils, subprocess_task_handler

from roadseg_pipelines import relay
from roadseg_pipelines.compiling import PIPELINES
from roadseg_pipelines.local.cache_keys import portable
from roadseg_pipelines.local.work import WorkFolder


def _fill_placeholders(full_command: list[str], executor_input_dict: dict[str, Any], **_: Any) -> list[str]:
    """kfp's own also rewrites `{{$.x}}` and `/kfp-workspace` inside the users' paths."""
    placeholder = dsl.PIPELINE_TASK_EXECUTOR_INPUT_PLACEHOLDER
    return [json.dumps(executor_input_dict) if part == placeholder else part for part in full_command]


def _use_interpreter(full_command: list[str], executable: str) -> list[str]:
    """kfp's own replaces `python3` inside the users' paths too, and does not quote the interpreter's."""
    shell, flags, script, *rest = full_command
    return [shell, flags, script.replace("python3", shlex.quote(executable)), *rest]


def _use_portable_keys(work: WorkFolder) -> None:
    compute_key = cache.LocalCache.compute_key

    def portable_key(self: cache.LocalCache, *, arguments: dict[str, Any], **rest: Any) -> str:
        return str(compute_key(self, arguments=portable(arguments, work.steps), **rest))

    cache.LocalCache.compute_key = portable_key


def main(name: str, work: WorkFolder) -> None:
    relay.end_with_command()
    logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(message)s")
    placeholder_utils.replace_placeholders = _fill_placeholders
    subprocess_task_handler.replace_python_executable = _use_interpreter
    _use_portable_keys(work)
    local.init(
        local.SubprocessRunner(use_venv=False),
        pipeline_root=str(work.steps),
        cache_root=str(work.cache),
        enable_caching=True,
    )
    PIPELINES[name](None)(**json.loads(work.arguments.read_bytes()))


if __name__ == "__main__":
    main(sys.argv[1], WorkFolder(Path(sys.argv[2])))
