"""The diff artifact: where predicted roads and a map differ.

manifest.json     DiffManifest
missing.geojson   roads in the imagery that the map lacks, ranked, and joined to the map
missing.osm       the same for JOSM, marked never to be uploaded
unseen.geojson    roads of the map that the imagery does not show, ranked
diff.html         a page of pictures
"""

from pydantic import BaseModel

from roadseg.artifacts.manifest import Manifest

MISSING = "missing.geojson"
MISSING_OSM = "missing.osm"
UNSEEN = "unseen.geojson"
PAGE = "diff.html"
FILES = (MISSING, MISSING_OSM, UNSEEN, PAGE)


class Total(BaseModel):
    count: int
    length_m: float


class DiffManifest(Manifest):
    KIND = "diff"
    VERSION = 1
    OPTIONAL = ("*",)

    missing: Total
    unseen: Total
    shifts_m: dict[str, tuple[float, float]]
    """For each image, how far east and north its roads lie of the map's."""
    credits: tuple[str, ...]
