"""Where and how to fetch imagery and road labels."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from roadseg.settings.cities import city_keys
from roadseg.settings.section import CommaSeparated, Section, Share

# Settings are stored with every run, so secrets come from the environment alone.
GOOGLE_KEY = "ROADSEG_GOOGLE_KEY"
GOOGLE_SIGNING_SECRET = "ROADSEG_GOOGLE_SIGNING_SECRET"
IMAGERY_KEY = "ROADSEG_IMAGERY_KEY"
OVERPASS_KEY = "ROADSEG_OVERPASS_KEY"
SECRET_VARIABLES = (GOOGLE_KEY, GOOGLE_SIGNING_SECRET, IMAGERY_KEY, OVERPASS_KEY)
KEY_PLACEHOLDER = "{key}"
_SECRET_PARAMETER = re.compile(
    r"key|token|secret|passw|credential|signature|auth(?!or)|^(sig|tk|api|connectid)$"
)

MAX_COUNT = 1_000_000
MAX_LATITUDE = 85.0
GOOGLE_MAX_TILE_PX = 400

Source = Literal["naip", "xyz", "wms", "cog", "google"]


def _check_box(box: tuple[float, ...]) -> tuple[float, ...]:
    if len(box) != 4:
        raise ValueError("give four numbers with decimal points: west,south,east,north")
    west, south, east, north = box
    if not (-180 <= west < east <= 180 and -MAX_LATITUDE <= south < north <= MAX_LATITUDE):
        raise ValueError(
            "give west,south,east,north in degrees, longitude first, with west below east, south below "
            f"north and latitudes within {MAX_LATITUDE:g} of the equator"
        )
    return box


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


Box = Annotated[tuple[float, ...], CommaSeparated, AfterValidator(_check_box)]


class AreaSettings(Section):
    bbox: Box | None = None
    """A box to fetch from: west,south,east,north in degrees."""
    polygons: str | None = None
    """A GeoJSON, GeoPackage or Shapefile of polygons to fetch from."""
    cities: Annotated[tuple[str, ...], CommaSeparated] = ()
    """Cities to fetch from, such as `boston,chicago`. `paper` stands for the 2020 recipe's seven."""
    exclude: str | None = None
    """Ground that no sample may touch: a file of polygons, or GeoTIFFs (a file, folder or zip)."""
    exclude_bbox: Box | None = None
    """A box that no sample may touch: west,south,east,north in degrees."""
    count: int | None = Field(None, ge=1, le=MAX_COUNT)
    """Image and mask pairs to fetch. Unset: as many as fit, up to 1,000."""
    resolution_m: float = Field(0.5, ge=0.05, le=10)
    """Ground size of a pixel. A region is fetched at its model's, unless this is given."""
    resolution_given: bool = False
    """Fetch a region at `resolution_m` even if that is its default. Giving that key implies this."""
    tile_px: int = Field(400, ge=32, le=2048)
    """Side of a sample. At most 400 from Google."""
    seed: int = Field(0, ge=0)
    """Decides where the samples fall."""
    min_road_share: Share = 0
    """Samples with a smaller share of road pixels are dropped and replaced."""
    source: Annotated[Source | Literal["auto"], BeforeValidator(_lower)] = "auto"
    """Kind of imagery service. `auto` goes by the form of `url`, and is NAIP without one."""
    url: str | None = None
    """Address of the imagery, or a COG's path. `{key}` in it stands for $ROADSEG_IMAGERY_KEY."""
    credit: str | None = None
    """The credit that the imagery's owner asks for. Unset: NAIP's, Google's, or the host's name."""
    max_zoom: int = Field(21, ge=0, le=24)
    """The finest zoom level that an XYZ service or Google has for the area."""
    google_licence: bool = False
    """Confirms that you hold a licence from Google to store its imagery and train on it."""
    overpass_url: str = "https://overpass-api.de/api/interpreter"
    """The Overpass server that gives the roads. `{key}` in it stands for $ROADSEG_OVERPASS_KEY."""
    osm_file: str | None = None
    """An `.osm.pbf` extract to read the roads from, in place of Overpass."""
    concurrency: int = Field(24, ge=1, le=128)
    """Imagery requests under way at once. Overpass gets one at a time."""
    requests_per_second: float = Field(400, gt=0, le=500)
    """The most requests that one service gets in a second."""
    retries: int = Field(7, ge=0, le=100)
    """Further tries of a failed request."""
    backoff_s: float = Field(1, ge=0, le=60)
    """The wait before the first retry. It doubles each time, up to a minute."""
    timeout_s: float = Field(90, ge=1, le=3600)
    """How long a service may take to answer."""

    @property
    def requested(self) -> bool:
        return bool(self.bbox or self.polygons or self.cities)

    @property
    def files(self) -> dict[str, str]:
        """The settings that name a local file or one in a bucket, by key."""
        cog = self.url if self.url and not is_web_address(self.url) else None
        named = {"polygons": self.polygons, "exclude": self.exclude, "osm_file": self.osm_file, "url": cog}
        return {key: uri for key, uri in named.items() if uri}

    @property
    def imagery_source(self) -> Source:
        if self.source != "auto":
            return self.source
        address = urlsplit((self.url or "").lower())
        if not self.url or address.path.endswith("/exportimage"):
            return "naip"
        if "{z}" in self.url.lower():
            return "xyz"
        if "layers" in dict(parse_qsl(address.query)):
            return "wms"
        if address.path.endswith((".tif", ".tiff")):
            return "cog"
        raise ValueError(
            "area.url is neither an XYZ address (with {z}, {x} and {y}), a WMS address (with LAYERS=), an "
            "ArcGIS exportImage address nor a .tif file. Correct it, or name its kind in area.source"
        )

    @field_validator("cities")
    @classmethod
    def _name_cities(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(key for name in names for key in city_keys(name)))

    # Addresses are checked here, as the message about a single field would repeat its value, key and all.
    @model_validator(mode="after")
    def _check_addresses(self) -> Self:
        source, url = self.imagery_source, (self.url or "").lower()
        _refuse_secret("area.url", self.url or "", GOOGLE_KEY if source == "google" else IMAGERY_KEY)
        _refuse_secret("area.overpass_url", self.overpass_url, OVERPASS_KEY)
        if not is_web_address(self.overpass_url):
            raise ValueError("area.overpass_url must start with https:// or http:// and name a host")
        if not url and source not in ("naip", "google"):
            raise ValueError(f"the {source} source needs an address. Set area.url")
        if url and source != "cog" and not is_web_address(url):
            raise ValueError("area.url must start with https:// or http:// and name a host")
        if source == "xyz" and set(re.findall(r"\{-?(\w+)\}", url)) - {"key"} != {"z", "x", "y"}:
            raise ValueError(
                "an XYZ address needs {z}, {x} and {y} (or {-y} for TMS). Write them in area.url, and give "
                "any other name in braces, such as {s}, its value"
            )
        if source == "wms" and "layers" not in dict(parse_qsl(urlsplit(url).query)):
            raise ValueError("a WMS address must name its layer. Add ?LAYERS=NAME to area.url")
        if source == "google" and self.tile_px > GOOGLE_MAX_TILE_PX:
            raise ValueError(f"Google's pictures are too small for area.tile_px above {GOOGLE_MAX_TILE_PX}")
        if source == "google" and self.osm_file:
            raise ValueError("the google source draws its own masks. Unset area.osm_file")
        return self


def is_web_address(url: str) -> bool:
    address = urlsplit(url)
    return address.scheme in ("http", "https") and bool(address.hostname)


def _refuse_secret(setting: str, url: str, variable: str) -> None:
    address = urlsplit(url)
    values = [value for name, value in parse_qsl(address.query) if _SECRET_PARAMETER.search(name.lower())]
    if any(value and KEY_PLACEHOLDER not in value for value in [*values, address.password]):
        placeholder = "" if variable == GOOGLE_KEY else f", and write {KEY_PLACEHOLDER} in its place"
        raise ValueError(
            f"{setting} holds a key, which would be stored with the run. Move it to the environment "
            f"variable {variable}{placeholder}"
        )
