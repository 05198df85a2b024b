"""Services that draw any box on request: ArcGIS exportImage, which serves NAIP, and WMS."""

from urllib.parse import parse_qsl, urlencode, urlsplit

from roadseg.arrays import Bytes
from roadseg.data.area import mercator, pictures
from roadseg.data.area.mercator import Cell
from roadseg.data.area.service import Request, Service

NAIP_URL = "https://imagery.nationalmap.gov/arcgis/rest/services/USGSNAIPImagery/ImageServer/exportImage"


def read_export(service: Service, url: str, cell: Cell) -> Bytes:
    fixed = {
        "bbox": _bbox(cell),
        "bboxSR": "3857",
        "imageSR": "3857",
        "size": f"{cell.side_px},{cell.side_px}",
        "f": "image",
    }
    # jpgpng is a JPEG, or a PNG with transparency where the imagery ends.
    return _read(service, _with_query(url, {"format": "jpgpng"}, fixed), cell)


def read_wms(service: Service, url: str, cell: Cell) -> Bytes:
    given = {name.lower(): value for name, value in parse_qsl(urlsplit(url).query)}
    version = given.get("version", "1.3.0")
    fixed = {
        "SERVICE": "WMS",
        "REQUEST": "GetMap",
        "VERSION": version,
        # Web Mercator is x before y in every version, unlike EPSG:4326.
        "CRS" if version >= "1.3" else "SRS": mercator.EPSG_CODE,
        "BBOX": _bbox(cell),
        "WIDTH": str(cell.side_px),
        "HEIGHT": str(cell.side_px),
    }
    # Left to its default, a server sends errors as XML and never paints them into the picture.
    query = _with_query(
        url, {"STYLES": "", "FORMAT": "image/png", "TRANSPARENT": "TRUE"}, fixed, ("crs", "srs", "exceptions")
    )
    return _read(service, query, cell)


def _read(service: Service, url: str, cell: Cell) -> Bytes:
    picture = service.fetch(Request(url), lambda body: pictures.decode(body, cell.side_px))
    return pictures.without_placeholder(picture)


def _bbox(cell: Cell) -> str:
    return ",".join(f"{edge:.4f}" for edge in cell.bounds())


def _with_query(
    url: str, defaults: dict[str, str], fixed: dict[str, str], unset: tuple[str, ...] = ()
) -> str:
    """The user's parameters override `defaults`, and `fixed` overrides theirs, in any letter case."""
    address = urlsplit(url)
    replaced = {*unset, *map(str.lower, fixed)}
    # The user's parameters are not decoded, as encoding them again would spoil a {key} placeholder.
    given = {part: part.partition("=")[0].lower() for part in address.query.split("&") if part}
    kept = [part for part, name in given.items() if name not in replaced]
    added = {name: value for name, value in defaults.items() if name.lower() not in given.values()} | fixed
    return address._replace(query="&".join([*kept, urlencode(added, safe=",:/")]), fragment="").geturl()
