"""What a fetch would ask for and cost, worked out without calling any service."""

import itertools
import math
from collections.abc import Iterable

from roadseg.data.area.google import FREE_REQUESTS, cost_usd
from roadseg.data.area.mercator import Cell
from roadseg.data.area.mosaic import Mosaic
from roadseg.data.area.overpass import CELLS_PER_QUERY
from roadseg.data.area.samples import select
from roadseg.data.area.tiles import covering_tiles
from roadseg.settings.area import AreaSettings


def plan_pairs(area: AreaSettings) -> list[str]:
    selection = select(area)
    per_sample = 2 if area.imagery_source == "google" else 1
    wanted = per_sample * _count_requests(area, itertools.islice(selection.cells(), selection.count))
    most = per_sample * _count_requests(area, selection.cells())
    lines = [
        f"Samples: {selection.count:,} of the {len(selection.packing):,} that fit, each {area.tile_px} px "
        f"at {area.resolution_m:g} m",
        *_imagery_lines(area, wanted, most),
    ]
    if area.imagery_source != "google" and not area.osm_file:
        lines.append(f"Overpass requests: {math.ceil(selection.count / CELLS_PER_QUERY):,}")
    return lines


def plan_whole(area: AreaSettings) -> list[str]:
    mosaic = Mosaic(area)
    requests = _count_requests(area, map(mosaic.cell, mosaic.blocks()))
    size = f"Image: {mosaic.grid.width:,} x {mosaic.grid.height:,} px at {area.resolution_m:g} m"
    return [size, *_imagery_lines(area, requests, requests)]


def _count_requests(area: AreaSettings, cells: Iterable[Cell]) -> int:
    if area.imagery_source != "xyz":
        return sum(1 for _ in cells)
    covers = (covering_tiles(cell, area.max_zoom) for cell in cells)
    return len({(zoom, x, y) for zoom, columns, rows in covers for x in columns for y in rows})


def _imagery_lines(area: AreaSettings, wanted: int, most: int) -> list[str]:
    source = area.imagery_source
    if source == "cog":
        return [f"Imagery reads (cog): {wanted:,} windows of one file"]
    lines = [f"Imagery requests ({source}): {wanted:,}"]
    if source == "google":
        lines.append(
            f"Cost at list prices: USD {cost_usd(wanted, FREE_REQUESTS):,.2f}, or USD "
            f"{cost_usd(wanted, 0):,.2f} if the month's {FREE_REQUESTS:,} free requests are unused"
        )
    else:
        lines.append("Cost: set by the service's owner" if area.url else "Cost: none")
    if most > wanted:
        cost = f" (USD {cost_usd(most, FREE_REQUESTS):,.2f})" if source == "google" else ""
        lines.append(f"If dropped samples have to be replaced: at most {most:,} requests{cost}")
    return lines
