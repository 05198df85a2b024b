"""Choose the imagery source that the settings name."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from urllib.parse import urlsplit

from roadseg.arrays import Bytes
from roadseg.data.area import boxes, tiles
from roadseg.data.area.cog import Cog
from roadseg.data.area.google import GoogleMaps
from roadseg.data.area.keys import with_key
from roadseg.data.area.mercator import Cell
from roadseg.data.area.remote_file import RemoteFile, require_ranges
from roadseg.data.area.service import Service, Session
from roadseg.settings.area import GOOGLE_MAX_TILE_PX, IMAGERY_KEY, AreaSettings, is_web_address

ReadImagery = Callable[[Cell], Bytes]
"""Gives a cell's RGBA picture, from any thread."""

_ADVICE = "Check area.url and its key, or lower area.concurrency."


def open_imagery(session: Session, stack: ExitStack) -> ReadImagery:
    area = session.area
    source, url = area.imagery_source, area.url or boxes.NAIP_URL
    new_service = partial(Service, session, url, partial(with_key, variable=IMAGERY_KEY), _ADVICE)
    if source == "google":
        return GoogleMaps(session).read_imagery
    if source == "cog":
        file = RemoteFile(new_service(require_ranges), url) if is_web_address(url) else url
        return Cog(file, area.concurrency, stack).read_imagery
    if source == "xyz":
        return partial(tiles.read_tiles, new_service(), url, area.max_zoom)
    return partial(boxes.read_wms if source == "wms" else boxes.read_export, new_service(), url)


def block_px(area: AreaSettings) -> int:
    """The side of the pieces in which a whole area is fetched."""
    return {"google": GOOGLE_MAX_TILE_PX, "xyz": 512}.get(area.imagery_source, 1024)


def imagery_credit(area: AreaSettings) -> str:
    if area.credit:
        return area.credit
    if area.imagery_source == "google":
        return "Imagery and map data © Google and its providers"
    if area.imagery_source == "naip" and "naip" in (area.url or boxes.NAIP_URL).lower():
        return "Imagery: USDA NAIP, from USGS The National Map"
    url = area.url or ""
    return f"Imagery from {urlsplit(url).hostname if is_web_address(url) else url.rpartition('/')[2]}"
