"""Run the pipelines on this machine. `roadseg run` and `roadseg region` call these functions."""

import os
from functools import partial

from roadseg import storage
from roadseg.artifacts.publishing import WORK
from roadseg.artifacts.region import RegionManifest
from roadseg.artifacts.run import RunManifest
from roadseg.models.imagenet import download_for
from roadseg.settings.run import Settings
from roadseg.stages.fingerprint import check_run_out
from roadseg.stages.fingerprint_region import check_region_out
from roadseg.storage import Uri
from roadseg_pipelines.local.supervisor import Outcome, execute
from roadseg_pipelines.local.work import claim_work, drop_abandoned_checkpoints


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
    out, inputs = _full(out), _given(data=data, labels=labels, additional=additional, test=test)
    check_run_out(out, settings, *inputs.values())  # Before the work folder is put there.
    with claim_work(out, RunManifest.KIND) as work:
        outcome = execute(
            "train",
            _form(settings, out) | inputs,
            work,
            branches=len(settings.members),
            before_training=partial(download_for, () if settings.start_from else settings.members),
        )
        drop_abandoned_checkpoints(out)
    return outcome


def map_region(
    settings: Settings, *, model: Uri, out: Uri, images: Uri | None = None, shards: int = 4
) -> Outcome:
    """Predict `images`, or the area that the settings name, and write its maps and road graph to `out`."""
    out, inputs = _full(out), _given(images=images)
    check_region_out(out, _full(model), inputs.get("images", ""))
    arguments = {**_form(settings, out), **inputs, "model": _full(model), "shards": shards}
    with claim_work(out, RegionManifest.KIND) as work:
        return execute("region", arguments, work, branches=shards)


def _form(settings: Settings, out: str) -> dict[str, str]:
    return {
        "out": out,
        "work": storage.join(out, WORK),
        "config": settings.model_dump_json(),
        "gpu_count": "1" if settings.device == "gpu" else "0",
    }


def _given(**inputs: Uri | None) -> dict[str, str]:
    return {name: _full(uri) for name, uri in inputs.items() if uri is not None}


def _full(uri: Uri) -> str:
    """One spelling for each path, as the cache compares them as text."""
    storage.store_of(uri)  # Refuses an empty path, which would become the current folder.
    return str(uri).rstrip("/") if storage.is_remote(uri) else os.path.abspath(uri)  # noqa: PTH100
