"""Answers for a Loopback, each in the manner that its service documents, refusals included."""

import base64
import hashlib
import hmac
import io
import json
import re
from urllib.parse import parse_qs

import cv2
import numpy as np
import shapely
from PIL import Image
from pyproj import Transformer
from tests.servers.loopback import Reply
from tests.servers.town import looks_like_road

HALF_WORLD = 20037508.342789244
GOOGLE_KEY = "made-up-google-key"
# The example in Google's guide to signing.
GOOGLE_SECRET = "vNIXE0xscrmjlyV-12Nj_BvUPaw="
LOGO_COLOUR = (255, 0, 255, 255)
_TO_MERCATOR = Transformer.from_crs("EPSG:4326", "EPSG:3857", always_xy=True)


def picture(pixels, kind="PNG", **headers):
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    (image.convert("RGB") if kind == "JPEG" else image).save(buffer, kind, quality=92, compress_level=1)
    return Reply(buffer.getvalue(), headers={"Content-Type": f"image/{kind.lower()}"} | headers)


def placeholder(side_px):
    pixels = np.full((side_px, side_px, 3), (228, 227, 223), np.uint8)
    for y in range(side_px // 2 % 256, side_px, 256):
        cv2.putText(pixels, "Sorry, no imagery here.", (side_px // 2 - 80, y), 0, 0.4, (90, 90, 90))
    return picture(pixels, "JPEG")


def _numbers(text, kind=float, separator=","):
    return [kind(part) for part in text.split(separator)]


def arcgis_export(town, call):
    query = {name: values[0] for name, values in call.query.items()}
    width, height = _numbers(query.get("size", "400,400"), int)
    in_mercator = query.get("bboxSR") == query.get("imageSR") == "3857"
    if query.get("f") != "image" or not in_mercator or max(width, height) > 4000:
        return Reply(b'{"error":{"code":400,"message":"Invalid or missing input parameters."}}')
    pixels = town.view(_numbers(query["bbox"]), width, height)
    return picture(pixels, "JPEG" if pixels[..., 3].all() else "PNG")


def wms(town, call):
    names = [name.upper() for name, values in call.query.items() for _ in values]
    query = {name.upper(): values[0] for name, values in call.query.items()}
    crs = query.get({"1.1.1": "SRS", "1.3.0": "CRS"}[query["VERSION"]])
    complete = {"STYLES", "FORMAT", "SERVICE"} <= set(names) and len(names) == len(query)
    if not complete or (query["REQUEST"], query["LAYERS"], crs) != ("GetMap", "ortho", "EPSG:3857"):
        report = (
            b'<ServiceExceptionReport><ServiceException code="LayerNotDefined"/></ServiceExceptionReport>'
        )
        return Reply(report, headers={"Content-Type": "text/xml"})
    return picture(town.view(_numbers(query["BBOX"]), int(query["WIDTH"]), int(query["HEIGHT"])))


def xyz(town, call, tile_px=256, tms=False):
    zoom, x, y = map(int, re.search(r"/(\d+)/(\d+)/(\d+)", call.path).groups())
    side = 2 * HALF_WORLD / 2**zoom
    left = x * side - HALF_WORLD
    bottom = y * side - HALF_WORLD if tms else HALF_WORLD - (y + 1) * side
    pixels = town.view((left, bottom, left + side, bottom + side), tile_px, tile_px)
    if not pixels[..., 3].any():
        return Reply(b"Not found", 404)
    return picture(pixels[..., :3] if pixels[..., 3].all() else pixels)


def static_map(town, call):
    query = {name: values[0] for name, values in call.query.items()}
    signed, _, signature = call.target.partition("&signature=")
    digest = hmac.digest(base64.urlsafe_b64decode(GOOGLE_SECRET), signed.encode(), hashlib.sha1)
    if query.get("key") != GOOGLE_KEY or signature not in ("", base64.urlsafe_b64encode(digest).decode()):
        return Reply(f"The Google Maps Platform server rejected your request: {call.target}".encode(), 403)
    lat, lon = _numbers(query["center"])
    width, height = (min(side, 640) for side in _numbers(query["size"], int, "x"))
    half = np.array([width, height]) * HALF_WORLD / 256 / 2 ** int(query["zoom"])
    centre = np.array(_TO_MERCATOR.transform(lon, lat))
    pixels = town.view((*(centre - half), *(centre + half)), width, height)
    satellite = query.get("maptype") == "satellite"
    if satellite and not pixels[..., 3].any():
        return placeholder(width)
    if not satellite:
        styled = "feature:road|element:geometry|color:0xffffff" in call.query.get("style", [])[-1:]
        road, land = (255, 0) if styled else (200, 240)
        pixels[..., :3] = np.where(looks_like_road(pixels), road, land)[..., None]
    pixels[..., 3] = 255
    pixels[-30:] = LOGO_COLOUR
    return picture(pixels, "JPEG" if query.get("format") == "jpg" else "PNG")


def overpass(town, call):
    query = parse_qs(call.body.decode()).get("data", [""])[0]
    form = re.fullmatch(
        r'\[out:json\]\[timeout:\d+\];\(((?:way\["highway"\]\([-\d.,]+\);)+)\);out geom;', query
    )
    if not form:
        return Reply(b"<p>Error: line 1: parse error</p>", 400)
    if "python" in call.headers["User-Agent"]:
        return Reply(b"Not Acceptable", 406)
    edges = [_numbers(box) for box in re.findall(r"\(([-\d.,]+)\)", form[1])]
    boxes = [shapely.box(west, south, east, north) for south, west, north, east in edges]
    ways = [way for way in town.ways if shapely.intersects(boxes, shapely.LineString(way[1])).any()]
    return overpass_reply(ways)


def overpass_reply(ways, **extra):
    elements = [
        {"type": "way", "id": index, "tags": tags, "geometry": [{"lat": y, "lon": x} for x, y in points]}
        for index, (tags, points) in enumerate(ways, 1)
    ]
    return Reply(json.dumps({"version": 0.6, "elements": elements} | extra).encode())


def static_file(content, call):
    first, last = map(int, re.fullmatch(r"bytes=(\d+)-(\d+)", call.headers["Range"]).groups())
    part = content[first : last + 1]
    headers = {
        "Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(content)}",
        "ETag": f'"{hashlib.sha256(content).hexdigest()}"',
    }
    return Reply(part, 206, headers)
