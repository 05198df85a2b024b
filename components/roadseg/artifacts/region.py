"""The region artifact: what the prediction-only pipeline gives its user.

manifest.json               RegionManifest
predictions/                the predictions artifact
roads.geojson, roads.gpkg   the road graph
masks/, classes.gpkg        of exclusive classes: GeoTIFFs with a colour table, and polygons
"""

from roadseg.artifacts.manifest import Manifest

PREDICTIONS = "predictions"
POLYGONS = "classes.gpkg"
GEOJSON = "roads.geojson"
GEOPACKAGE = "roads.gpkg"


class RegionManifest(Manifest):
    KIND = "region"
    VERSION = 1
    OPTIONAL = ("*",)
