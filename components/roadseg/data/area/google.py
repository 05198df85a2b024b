"""The Google Maps Static API: a satellite picture, and a map styled to show only roads as its mask."""

import base64
import hashlib
import hmac
import math
from urllib.parse import urlencode, urlsplit

import httpx
import numpy as np

from roadseg.arrays import Bytes
from roadseg.data.area import mercator, pictures
from roadseg.data.area.keys import required_secret, secret
from roadseg.data.area.mercator import Cell
from roadseg.data.area.service import BadReplyError, Request, Service, Session
from roadseg.errors import InputError
from roadseg.settings.area import GOOGLE_KEY, GOOGLE_SIGNING_SECRET

GOOGLE_URL = "https://maps.googleapis.com/maps/api/staticmap"
# A later style rule overrides an earlier one.
ROAD_STYLES = (
    "feature:all|element:labels|visibility:off",
    "feature:all|element:geometry|color:0x000000",
    "feature:road|element:geometry|color:0xffffff",
)
# The logo and credits lie in this border, outside the cell.
_BORDER_PX = 32
FREE_REQUESTS = 10_000
# Requests in a month up to which each price holds, and US dollars for 1,000.
_PRICES = ((FREE_REQUESTS, 0.0), (100_000, 2.0), (math.inf, 1.6))
_ADVICE = (
    f"Check {GOOGLE_KEY} and {GOOGLE_SIGNING_SECRET}, and the project's billing and quota. Projects billed "
    "in the EEA may get no satellite pictures."
)


class GoogleMaps:
    def __init__(self, session: Session) -> None:
        if not session.area.google_licence:
            raise InputError(
                "Google's standard terms forbid storing its imagery and training on it. If you hold a "
                "licence for that, set area.google_licence=true; otherwise use another area.source."
            )
        self._url = session.area.url or GOOGLE_URL
        self._max_zoom = session.area.max_zoom
        self._service = Service(session, self._url, _authorise, _ADVICE, _check_warning)

    def read_imagery(self, cell: Cell) -> Bytes:
        view = self._view(cell)
        request = self._request(view, [("maptype", "satellite"), ("format", "jpg")])
        picture = self._service.fetch(request, lambda body: pictures.decode(body, view.side_px))
        return pictures.without_placeholder(_cut(picture, view, cell))

    def read_mask(self, cell: Cell) -> Bytes:
        view = self._view(cell)
        styles = [("style", style) for style in ROAD_STYLES]
        request = self._request(view, [("maptype", "roadmap"), ("format", "png"), *styles])
        picture = self._service.fetch(request, lambda body: _decode_roads(body, view.side_px))
        return np.where(_cut(picture, view, cell)[..., 1] > 127, np.uint8(255), np.uint8(0))

    def _view(self, cell: Cell) -> Cell:
        """What to ask for: the cell and a border, on whole pixels of the nearest zoom level."""
        pixel = mercator.zoom_pixel(cell.nearest_zoom(self._max_zoom))
        half_px = math.ceil(cell.side_px * cell.pixel / pixel / 2) + 1 + _BORDER_PX
        x, y = (round(value / pixel) for value in cell.centre)
        return Cell((x - half_px) * pixel, (y + half_px) * pixel, pixel, 2 * half_px)

    def _request(self, view: Cell, parameters: list[tuple[str, str]]) -> Request:
        lon, lat = mercator.to_degrees(*view.centre)
        place = {
            "center": f"{lat:.6f},{lon:.6f}",
            "zoom": str(view.nearest_zoom(self._max_zoom)),
            "size": f"{view.side_px}x{view.side_px}",
        }
        separator = "&" if "?" in self._url else "?"
        return Request(self._url + separator + urlencode([*place.items(), *parameters]))


def sign(path_and_query: str, signing_secret: str) -> str:
    try:
        key = base64.b64decode(signing_secret, altchars=b"-_", validate=True)
    except ValueError:
        raise InputError(
            f"{GOOGLE_SIGNING_SECRET} is not URL-safe base64. Copy the whole secret from the Cloud console."
        ) from None
    return base64.urlsafe_b64encode(hmac.digest(key, path_and_query.encode(), hashlib.sha1)).decode()


def cost_usd(requests: int, used_this_month: int) -> float:
    """At list prices. Discounts past 500,000 requests a month are left out."""
    cost, start = 0.0, 0.0
    for end, price in _PRICES:
        cost += max(min(used_this_month + requests, end) - max(used_this_month, start), 0) * price / 1000
        start = end
    return cost


def _authorise(url: str) -> str:
    url += "&" + urlencode({"key": required_secret(GOOGLE_KEY)})
    if signing_secret := secret(GOOGLE_SIGNING_SECRET):
        address = urlsplit(url)
        url += "&signature=" + sign(f"{address.path}?{address.query}", signing_secret)
    return url


def _check_warning(reply: httpx.Response) -> None:
    if "X-Staticmap-API-Warning" in reply.headers:
        raise BadReplyError(f"a picture with the warning '{reply.headers['X-Staticmap-API-Warning']}'")


def _decode_roads(body: bytes, side_px: int) -> Bytes:
    picture = pictures.decode(body, side_px)
    # Styled, the map is black and white but for its roads' soft edges.
    inside = picture[_BORDER_PX:-_BORDER_PX:2, _BORDER_PX:-_BORDER_PX:2, :3]
    black, white = (inside < 16).all(axis=2).mean(), (inside > 250).all(axis=2).mean()
    if black + white < 0.7 or black < 0.02:
        raise BadReplyError("a picture that is not the map of white roads on black that was asked for")
    return picture


def _cut(picture: Bytes, view: Cell, cell: Cell) -> Bytes:
    return pictures.resample(picture, ~view.transform @ cell.transform, cell)
