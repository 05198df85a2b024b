"""The last step of the region pipeline: the maps and their road graph, together in one folder."""

from roadseg import storage
from roadseg.artifacts.copying import copy_artifact
from roadseg.artifacts.predictions import open_predictions
from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.region import GEOJSON, GEOPACKAGE, PREDICTIONS, RegionManifest
from roadseg.graph.export import trace_all, write_graphs
from roadseg.inference.cleaning import as_exported
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings


def deliver(
    predictions: storage.Uri, out: storage.Uri, settings: ExportSettings, graph: GraphSettings
) -> None:
    with new_artifact(out, RegionManifest.KIND) as folder:
        copy_artifact(predictions, folder / PREDICTIONS)
        with open_predictions(folder / PREDICTIONS) as raw:
            exported = as_exported(raw, settings)
            graphs = trace_all(exported, exported.pixel_threshold, graph)
        write_graphs(graphs, folder / GEOJSON, "geojson", exported.credits)
        write_graphs(graphs, folder / GEOPACKAGE, "gpkg", exported.credits)
        RegionManifest().write(folder)
