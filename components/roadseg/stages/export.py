"""Write predictions in one of their task's formats."""

from roadseg import storage
from roadseg.artifacts.destination import check_inputs_survive
from roadseg.prediction.sources import open_predictions
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.tasks.exporters import exporter_for


def export(
    predictions: storage.Uri,
    out: storage.Uri,
    format: str,
    settings: ExportSettings,
    graph: GraphSettings,
    *,
    images: storage.Uri | None = None,
    size: tuple[int, int] | None = None,
) -> None:
    """If the predictions are a CSV, `images` or `size` (height and width) tells how large its images are."""
    check_inputs_survive(out, predictions, images, settings.sample_submission)
    with open_predictions(predictions) as raw:
        exporter = exporter_for(raw.labels)
        exporter.export(raw, out, format, settings, graph, images, size)
