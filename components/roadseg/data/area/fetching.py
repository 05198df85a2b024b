"""Fetch an area: labelled samples for training, or all of its imagery for prediction."""

import logging
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from roadseg.data.area import overpass, planning
from roadseg.data.area.google import GoogleMaps
from roadseg.data.area.imagery import ReadImagery, imagery_credit, open_imagery
from roadseg.data.area.mercator import Cell
from roadseg.data.area.mosaic import Mosaic
from roadseg.data.area.osm_file import extract_jobs
from roadseg.data.area.request import SampleRequest
from roadseg.data.area.samples import NO_IMAGERY, fetch_sample, select
from roadseg.data.area.service import Session, open_session
from roadseg.data.area.ways import OSM_CREDIT
from roadseg.data.area.writing import Block, write_scene
from roadseg.errors import InputError
from roadseg.settings.area import AreaSettings
from roadseg.storage import Uri
from roadseg.threads import in_order

WHOLE_NAME = "area.tif"
# A service that has nothing for this many samples in a row from the start does not cover the area.
_GIVE_UP_AFTER = 100
# Samples begun for each thread, so that one slow reply does not leave the others idle.
_SAMPLES_AHEAD = 8
_COVERAGE_ADVICE = "Check that the source covers the area (NAIP is US only), area.url and area.max_zoom."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fetched:
    credits: tuple[str, ...]
    dropped: dict[str, int]
    """How many samples or blocks were left out, by reason."""


def fetch_pairs(area: AreaSettings, folder: Path, cache: Uri | None) -> Fetched:
    """Write folder/images/NAME.tif and folder/masks/NAME.tif."""
    selection = select(area)
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    kept, dropped = 0, Counter[str]()

    def room() -> int:
        # Start no more samples than are still wanted, so that timing changes neither result nor cost.
        return min(selection.count - kept, _SAMPLES_AHEAD * area.concurrency)

    with open_session(area, cache) as (session, stack):
        read_imagery, jobs = _open_sources(session, stack, selection.cells())
        pool = _new_pool(session, stack, area.concurrency)
        for reason in in_order(pool, partial(fetch_sample, area, read_imagery, folder), jobs, room):
            if reason:
                dropped[reason] += 1
            else:
                kept += 1
                _log_progress("samples", kept, selection.count)
            if not kept and dropped[NO_IMAGERY] >= _GIVE_UP_AFTER:
                break
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in dropped.items())
    if not kept:
        advice = _COVERAGE_ADVICE if dropped[NO_IMAGERY] else "Check the area and area.min_road_share."
        raise InputError(f"The area gave no usable sample ({reasons}). {advice}")
    if kept < selection.count:
        log.warning("Only %d of %d samples were usable (%s).", kept, selection.count, reasons)
    road_credits = () if area.imagery_source == "google" else (OSM_CREDIT,)
    return Fetched((imagery_credit(area), *road_credits), dict(dropped))


def fetch_imagery(area: AreaSettings, folder: Path, cache: Uri | None) -> Fetched:
    """Write the whole area as one image, folder/area.tif."""
    mosaic = Mosaic(area)
    folder.mkdir(parents=True, exist_ok=True)
    total, missing = sum(1 for _ in mosaic.blocks()), 0

    def counted(blocks: Iterator[Block]) -> Iterator[Block]:
        nonlocal missing
        for done, (window, pixels, valid) in enumerate(blocks, 1):
            missing += not valid.any()
            _log_progress("blocks", done, total)
            yield window, pixels, valid

    with open_session(area, cache) as (session, stack):
        read = partial(mosaic.read, open_imagery(session, stack))
        pool = _new_pool(session, stack, area.concurrency)
        blocks = in_order(pool, read, mosaic.blocks(), lambda: area.concurrency)
        write_scene(folder / WHOLE_NAME, mosaic.grid, mosaic.tile_px, counted(blocks))
    if missing == total:
        raise InputError(f"The source has no imagery for the area. {_COVERAGE_ADVICE}")
    if missing:
        log.warning("%d of %d blocks have no imagery, and are marked as no data.", missing, total)
    return Fetched((imagery_credit(area),), {NO_IMAGERY: missing} if missing else {})


def plan(area: AreaSettings, whole: bool) -> str:
    """The text of a dry run."""
    return "\n".join(planning.plan_whole(area) if whole else planning.plan_pairs(area))


def _new_pool(session: Session, stack: ExitStack, threads: int) -> Executor:
    """On leaving, requests under way finish and reach the cache. Waits and queued work are cut off."""
    pool = ThreadPoolExecutor(threads)
    stack.callback(pool.shutdown, cancel_futures=True)
    stack.callback(session.stop.set)
    return pool


def _open_sources(
    session: Session, stack: ExitStack, cells: Iterator[Cell]
) -> tuple[ReadImagery, Iterator[SampleRequest]]:
    area = session.area
    if area.imagery_source == "google":
        maps = GoogleMaps(session)
        return maps.read_imagery, (SampleRequest(cell, partial(maps.read_mask, cell)) for cell in cells)
    read_imagery = open_imagery(session, stack)
    if area.osm_file:
        return read_imagery, extract_jobs(area.osm_file, list(cells))
    pool = _new_pool(session, stack, 1)  # Overpass's operator asks for no parallel queries.
    return read_imagery, overpass.Overpass(session).jobs(cells, pool)


def _log_progress(things: str, done: int, total: int) -> None:
    level = logging.INFO if done == total or done % max(total // 10, 100) == 0 else logging.DEBUG
    log.log(level, "Fetched %d of %d %s", done, total, things, extra={"progress": (done, total)})
