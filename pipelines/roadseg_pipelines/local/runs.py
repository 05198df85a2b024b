"""Run the pipelines on this machine. `roadseg run` and `roadseg region` call these functions."""

import os
from typing import Any

from roadseg import storage
from roadseg.artifacts.publishing import WORK
from roadseg.artifacts.region import RegionManifest
from roadseg.artifacts.run import RunManifest
from roadseg.settings.run import Settings
from roadseg.stages.fingerprint import check_apart
from roadseg.storage import Uri
from roadseg_pipelines.local.supervisor import Outcome, execute
from roadseg_pipelines.local.work import claim_work


def run(
    settings: Settings,
    *,
    out: Uri,
    data: Uri | None = None,
    labels: Uri | None = None,
    additional: Uri | None = None,
    test: Uri | None = None,
) -> Outcome:
    """Train on `data`, predict `test` and write a RUN to `out`, reusing the steps that are unaffected."""
    inputs = {"data": data, "labels": labels, "additional": additional, "test": test}
    return _run("train", RunManifest.KIND, settings, out, inputs, len(settings.members))


def map_region(
    settings: Settings, *, model: Uri, out: Uri, images: Uri | None = None, shards: int = 1
) -> Outcome:
    """Predict `images`, or the area that the settings name, and write its maps and road graph to `out`."""
    return _run(
        "region",
        RegionManifest.KIND,
        settings,
        out,
        {"images": images},
        shards,
        model=_full(model),
        shards=shards,
    )


def _run(
    pipeline: str,
    kind: str,
    settings: Settings,
    out: Uri,
    inputs: dict[str, Uri | None],
    branches: int,
    **rest: Any,
) -> Outcome:
    out = _full(out)
    uris = {name: _full(uri) for name, uri in inputs.items() if uri is not None}
    check_apart(out, *uris.values())
    arguments = {"out": out, "work": storage.join(out, WORK), "config": settings.model_dump_json()}
    with claim_work(out, kind) as work:
        return execute(pipeline, arguments | uris | rest, work, branches=branches)


def _full(uri: Uri) -> str:
    """One spelling for each path, as the cache compares them as text."""
    storage.store_of(uri)  # Refuses an empty path, which would become the current folder.
    return str(uri).rstrip("/") if storage.is_remote(uri) else os.path.abspath(uri)  # noqa: PTH100
