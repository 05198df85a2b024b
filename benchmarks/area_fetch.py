"""Fetch pairs from loopback servers that answer after 100 ms: one request at a time, then concurrently.

    python benchmarks/area_fetch.py [--pairs 1000] [--source naip|xyz|google]

Each fetch runs in a new process, so that its peak memory is its own. The servers share this machine.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote_plus

sys.path.insert(0, str(Path(__file__).parents[1]))

import re

from tests.servers import maps
from tests.servers.loopback import Call, Loopback, Reply
from tests.servers.town import generated_town, looks_like_road

from roadseg.data.area.fetching import fetch_pairs
from roadseg.settings.area import GOOGLE_KEY, AreaSettings

LATENCY_S = 0.1
PATHS = {"naip": "/exportImage", "xyz": "/{z}/{x}/{y}", "google": "/staticmap"}
STREETS_EACH_WAY = 5


@cache
def canned_picture(side_px: int, is_map: bool) -> Reply:
    rgb = generated_town().rgba[:3, :side_px, :side_px].transpose(1, 2, 0).copy()
    return maps.picture(looks_like_road(rgb)) if is_map else maps.picture(rgb, "JPEG")


def street_grids(query: str) -> Reply:
    ways = []
    for box in re.findall(r"\(([-\d.,]+)\)", query):
        south, west, north, east = map(float, box.split(","))
        for street in range(STREETS_EACH_WAY):
            share = (street + 0.5) / STREETS_EACH_WAY
            lon, lat = west + share * (east - west), south + share * (north - south)
            ways += [[(lon, south), (lon, north)], [(west, lat), (east, lat)]]
    return maps.overpass_reply([({"highway": "residential"}, points) for points in ways])


def answer(call: Call) -> Reply:
    time.sleep(LATENCY_S)
    if call.body:
        return street_grids(unquote_plus(call.body.decode()))
    side_px = int(re.split("[,x]", call.query.get("size", ["256"])[0])[0])
    return canned_picture(side_px, "style" in call.query)


def measure(settings: dict[str, Any]) -> tuple[float, float]:
    """Seconds, and peak memory in MiB."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, start = Path(scratch), time.perf_counter()
        fetch_pairs(AreaSettings(**settings), folder, folder / "cache")
        seconds = time.perf_counter() - start
        assert len(list((folder / "masks").iterdir())) == settings["count"]
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1000)
    parser.add_argument("--source", choices=PATHS, default="naip")
    options = parser.parse_args()
    os.environ[GOOGLE_KEY] = maps.GOOGLE_KEY
    runs = {
        "one at a time": {"count": options.pairs, "concurrency": 1},
        "default": {"count": options.pairs},
        "default, 4x the pairs": {"count": 4 * options.pairs},
    }
    seconds = {}
    with Loopback(answer) as server:
        addresses = {"url": server.url + PATHS[options.source], "overpass_url": server.url}
        shared = {"cities": "paper", "source": options.source, "google_licence": True} | addresses
        for name, changes in runs.items():
            server.calls.clear()
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                seconds[name], peak_mib = process.submit(measure, shared | changes).result()
            print(
                f"{name:22} {changes['count']:6} pairs {len(server.calls):6} requests "
                f"{seconds[name]:7.1f} s  peak {peak_mib:.0f} MiB"
            )
    print(f"speed-up: {seconds['one at a time'] / seconds['default']:.1f}x")


if __name__ == "__main__":
    main()
