"""Put a region's maps in one folder with their task's exports, such as the road graph."""

from roadseg import storage
from roadseg.artifacts.copying import copy_artifact
from roadseg.artifacts.destination import check_inputs_survive, is_same_place
from roadseg.artifacts.manifest import kind_of
from roadseg.artifacts.predictions import PredictionsManifest
from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.region import PREDICTIONS, RegionManifest
from roadseg.prediction.sources import open_predictions
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.tasks.exporters import exporter_for


def deliver(
    predictions: storage.Uri, out: storage.Uri, settings: ExportSettings, graph: GraphSettings
) -> None:
    if not is_same_place(predictions, storage.join(out, PREDICTIONS)):  # Those are written back unchanged.
        check_inputs_survive(out, predictions)
    if kind_of(predictions) == PredictionsManifest.KIND:
        PredictionsManifest.read(predictions)  # Damage is to be reported here, and not in the copy.
    with new_artifact(out, RegionManifest.KIND) as folder:
        copy_artifact(predictions, folder / PREDICTIONS)
        with open_predictions(folder / PREDICTIONS) as raw:
            exporter = exporter_for(raw.labels)
            exporter.write_region_files(exporter.postprocessed(raw, settings), folder, settings, graph)
        RegionManifest().write(folder)
