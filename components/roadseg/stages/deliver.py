"""The last step of the region pipeline: the maps and their road graph, together in one folder."""

import shutil

from roadseg import storage
from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.region import GEOJSON, GEOPACKAGE, PREDICTIONS, RegionManifest
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.stages.export import export


def deliver(
    predictions: storage.Uri, out: storage.Uri, settings: ExportSettings, graph: GraphSettings
) -> None:
    with new_artifact(out, RegionManifest.KIND) as folder, storage.local_copy(predictions) as maps:
        shutil.copytree(maps, folder / PREDICTIONS, ignore=shutil.ignore_patterns(".*"))
        export(maps, folder / GEOJSON, "geojson", settings, graph)
        export(maps, folder / GEOPACKAGE, "gpkg", settings, graph)
        RegionManifest().write(folder)
