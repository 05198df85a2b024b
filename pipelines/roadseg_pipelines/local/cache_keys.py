"""Take full paths out of kfp.local's cache keys, so that moving a folder reruns nothing."""

import json
from pathlib import Path, PurePosixPath
from typing import Any

from kfp import dsl

from roadseg import storage
from roadseg_pipelines.step import DIGEST, FROM_SERVICE


def portable(arguments: dict[str, Any], steps: Path) -> dict[str, Any]:
    """A step's arguments without the places of the work folder and of the user's files."""
    job = json.loads(arguments.get("job", "{}"))
    sources = {uri: digest for uri, digest in job.get("sources", {}).items() if not storage.is_remote(uri)}

    def convert(value: Any) -> Any:
        if isinstance(value, dsl.Artifact):
            # An area that is fetched again, and has not changed, must not retrain anything.
            place = None if value.metadata.get(FROM_SERVICE) else str(Path(value.uri).relative_to(steps))
            return [place, value.metadata.get(DIGEST)]
        if isinstance(value, list):
            return [convert(item) for item in value]
        if isinstance(value, dict):
            return [[convert(key), convert(item)] for key, item in value.items()]
        if isinstance(value, str) and value:
            inside = [digest for uri, digest in sources.items() if PurePosixPath(uri).is_relative_to(value)]
            return inside or value
        return value

    # `work` only says where checkpoints and replies are kept.
    return {name: convert(value) for name, value in (arguments | {"job": job}).items() if name != "work"}
