"""Turn scenes into maps with one model."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from roadseg.arrays import Bytes, Floats
from roadseg.artifacts.maps import as_map, write_map
from roadseg.models.predictor import Predictor
from roadseg.prediction.requests import MapRequest
from roadseg.prediction.sliding_window import Submit, predict_blocks
from roadseg.prediction.symmetries import with_symmetries
from roadseg.prediction.windows import plan_spans
from roadseg.settings.prediction import PredictSettings
from roadseg.threads import each

# Shards are cut on the image's own rows, so that members of any resolution have the same strips.
STRIP_PX = 1024
_REPORT_EVERY_S = 15

log = logging.getLogger(__name__)


def write_maps(
    requests: Sequence[MapRequest],
    predictor: Predictor,
    channels: int,
    folder: Path,
    settings: PredictSettings,
    credits: Sequence[str],
) -> tuple[str, ...]:
    """The names of the files written. One thread runs the network, and others keep it fed."""
    files, reported = [], time.monotonic()
    with ThreadPoolExecutor(1) as network:
        averaged = with_symmetries(predictor, settings.tta)

        def submit(batch: Bytes) -> Future[Floats]:
            return network.submit(averaged, batch)

        # Shutting the network's thread down stops the others at their next window, not after a scene.
        interrupt = partial(network.shutdown, wait=False, cancel_futures=True)
        for done, file in enumerate(
            each(
                lambda request: _write_map(request, submit, channels, folder, settings, credits),
                requests,
                interrupt,
            ),
            1,
        ):
            files += [file] if file else []
            due = done == len(requests) or time.monotonic() > reported + _REPORT_EVERY_S
            level, reported = (logging.INFO, time.monotonic()) if due else (logging.DEBUG, reported)
            log.log(
                level,
                "Predicted %d of %d images",
                done,
                len(requests),
                extra={"progress": (done, len(requests))},
            )
    return tuple(files)


def _write_map(
    request: MapRequest,
    submit: Submit,
    channels: int,
    folder: Path,
    settings: PredictSettings,
    credits: Sequence[str],
) -> str | None:
    with request.open() as scene:
        grid = scene.grid
        strips = -(-grid.height // STRIP_PX)
        top, bottom = (min(round(share * strips) * STRIP_PX, grid.height) for share in request.share)
        if top == bottom:
            return None
        down, across = request.scale(grid)
        rows = [
            r for r in plan_spans(grid.height, down, settings) if r.start < bottom and r.start + r.size > top
        ]
        columns = plan_spans(grid.width, across, settings)
        reported = time.monotonic()
        with write_map(
            folder, request.name, grid.window(top, 0, bottom - top, grid.width), credits
        ) as writer:
            for y, x, probabilities, valid in predict_blocks(scene, rows, columns, submit, channels):
                kept = slice(max(top - y, 0), bottom - y)
                if probabilities[kept].size:
                    values = as_map(probabilities[kept])
                    writer.write(max(y - top, 0), x, values, None if valid is None else valid[kept])
                if time.monotonic() > reported + _REPORT_EVERY_S:
                    log.info("%s: at row %d of %d", request.name, max(y - top, 0), bottom - top)
                    reported = time.monotonic()
        return writer.file
