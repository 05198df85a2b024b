"""Roads from an Overpass server, asked for many cells at a time."""

import json
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from functools import partial
from itertools import islice

from roadseg.arrays import Bytes
from roadseg.data.area import mercator
from roadseg.data.area.cache import ROAD_DAYS
from roadseg.data.area.keys import with_key
from roadseg.data.area.mercator import Bounds, Cell
from roadseg.data.area.request import SampleRequest
from roadseg.data.area.service import BadReplyError, Request, Service, Session, excerpt
from roadseg.data.area.ways import REACH_M, Way, indexed, way_roads
from roadseg.data.labels.road_shapes import Roads
from roadseg.settings.area import OVERPASS_KEY

CELLS_PER_QUERY = 100
# The public server's operator asks for this pause after a status 429, and blocks clients that ignore it.
BUSY_PAUSE_S = 30
# The server may hold a request this long before its declared time starts.
_QUEUE_S = 15
_ADVICE = "Check area.overpass_url, or read a downloaded extract with area.osm_file."


class Overpass:
    def __init__(self, session: Session, advice: str = _ADVICE) -> None:
        self._url = session.area.overpass_url
        self._timeout_s = max(int(session.area.timeout_s) - _QUEUE_S, 1)
        authorise = partial(with_key, variable=OVERPASS_KEY)
        self._service = Service(
            session, self._url, authorise, advice, cache_days=ROAD_DAYS, busy_pause_s=BUSY_PAUSE_S
        )

    def jobs(self, cells: Iterator[Cell], pool: Executor) -> Iterator[SampleRequest]:
        """A query starts when its first cell is taken, and its roads are freed after its last."""
        while batch := list(islice(cells, CELLS_PER_QUERY)):
            roads = pool.submit(self._roads, batch)
            yield from (SampleRequest(cell, partial(_draw, roads, cell)) for cell in batch)

    def ways(self, boxes: Iterable[Bounds]) -> list[Way]:
        """The highways that touch any of the boxes (west, south, east and north in degrees), in one query."""
        ways = "".join(f'way["highway"]({s:.6f},{w:.6f},{n:.6f},{e:.6f});' for w, s, e, n in boxes)
        query = f"[out:json][timeout:{self._timeout_s}];({ways});out geom;"
        return self._service.fetch(Request(self._url, {"data": query}), _parse)

    def _roads(self, cells: list[Cell]) -> Roads:
        return indexed(road for way in self.ways(map(_box, cells)) for road in way_roads(way))


def _draw(roads: Future[Roads], cell: Cell) -> Bytes:
    return roads.result().draw(cell.grid)


def _box(cell: Cell) -> Bounds:
    left, bottom, right, top = cell.bounds(REACH_M)
    (west, south), (east, north) = mercator.to_degrees(left, bottom), mercator.to_degrees(right, top)
    return max(west, -180), south, min(east, 180), north


def _parse(body: bytes) -> list[Way]:
    try:
        reply = json.loads(body)
        # A query that dies on the way still has status 200, with some of its roads or none.
        if "remark" in reply:
            raise BadReplyError(f"the remark '{excerpt(str(reply['remark']).encode())}'")
        return [
            Way(
                int(way["id"]),
                dict(way.get("tags", {})),
                [(float(node["lon"]), float(node["lat"])) if node else None for node in way["geometry"]],
            )
            for way in reply["elements"]
            if way["type"] == "way"
        ]
    except (ValueError, KeyError, TypeError):
        raise BadReplyError(f"no Overpass result ({excerpt(body) or 'empty'})") from None
