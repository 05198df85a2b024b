"""Turn scenes into maps with one model."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from roadseg.arrays import Bytes, Floats
from roadseg.artifacts.maps import write_map
from roadseg.inference.jobs import Job
from roadseg.inference.runtime import Predictor
from roadseg.inference.sweep import Submit, sweep
from roadseg.inference.symmetries import with_symmetries
from roadseg.inference.windows import plan_spans
from roadseg.settings.prediction import PredictSettings
from roadseg.threads import each

# Shards are cut on the image's own rows, so that members of any resolution have the same strips.
STRIP_PX = 1024
_REPORT_EVERY_S = 15

log = logging.getLogger(__name__)


def write_maps(
    jobs: Sequence[Job], predictor: Predictor, folder: Path, settings: PredictSettings, credits: Sequence[str]
) -> tuple[str, ...]:
    """The names of the files written. One thread runs the network, and others keep it fed."""
    files, reported = [], time.monotonic()
    with ThreadPoolExecutor(1) as network:
        averaged = with_symmetries(predictor, settings.tta)

        def submit(batch: Bytes) -> Future[Floats]:
            return network.submit(averaged, batch)

        # Without the network, the other threads fail at their next window instead of finishing a scene.
        interrupt = partial(network.shutdown, wait=False, cancel_futures=True)
        for done, file in enumerate(
            each(lambda job: _write_map(job, submit, folder, settings, credits), jobs, interrupt), 1
        ):
            files += [file] if file else []
            due = done == len(jobs) or time.monotonic() > reported + _REPORT_EVERY_S
            level, reported = (logging.INFO, time.monotonic()) if due else (logging.DEBUG, reported)
            log.log(
                level, "Predicted %d of %d images", done, len(jobs), extra={"progress": (done, len(jobs))}
            )
    return tuple(files)


def _write_map(
    job: Job, submit: Submit, folder: Path, settings: PredictSettings, credits: Sequence[str]
) -> str | None:
    with job.open() as scene:
        grid = scene.grid
        strips = -(-grid.height // STRIP_PX)
        top, bottom = (min(round(share * strips) * STRIP_PX, grid.height) for share in job.share)
        if top == bottom:
            return None
        down, across = job.scale(grid)
        rows = [
            r for r in plan_spans(grid.height, down, settings) if r.start < bottom and r.start + r.size > top
        ]
        columns = plan_spans(grid.width, across, settings)
        reported = time.monotonic()
        with write_map(folder, job.name, grid.window(top, 0, bottom - top, grid.width), credits) as writer:
            for y, x, probabilities, valid in sweep(scene, rows, columns, submit):
                kept = slice(max(top - y, 0), bottom - y)
                if probabilities[kept].size:
                    values = np.asarray(cv2.convertScaleAbs(probabilities[kept], alpha=255), np.uint8)
                    writer.write(max(y - top, 0), x, values, None if valid is None else valid[kept])
                if time.monotonic() > reported + _REPORT_EVERY_S:
                    log.info("%s: at row %d of %d", job.name, max(y - top, 0), bottom - top)
                    reported = time.monotonic()
        return writer.file
