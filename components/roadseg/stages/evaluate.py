"""Score predictions against labels, pooled over all images."""

from roadseg import storage
from roadseg.data.labels.reading import open_labels
from roadseg.prediction.sources import open_predictions
from roadseg.settings.data import DataSettings
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.tasks.exporters import exporter_for


def evaluate(
    predictions: storage.Uri,
    labels: storage.Uri,
    settings: ExportSettings,
    data: DataSettings,
    graph: GraphSettings | None,
    *,
    subset: bool = False,
) -> dict[str, float]:
    """Scores of the predictions as `settings` would export them; of their road graph too, given `graph`.

    Labels that have no prediction are an error unless `subset`, as leaving images out changes the score.
    """
    with open_predictions(predictions) as raw, open_labels(labels, data) as truth:
        exporter = exporter_for(raw.labels)
        return exporter.evaluate(exporter.postprocessed(raw, settings), truth, str(labels), graph, subset)
