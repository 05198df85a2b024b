"""Write predictions in one of their task's formats."""

from roadseg import storage
from roadseg.artifacts.destination import check_apart
from roadseg.prediction.sources import open_predictions
from roadseg.roads.submissions.reading import with_sizes
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.tasks.table import task_for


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
    if format in ("masks", "geotiff"):
        check_apart(out, images)
    with open_predictions(predictions) as raw:
        task = task_for(raw.labels)
        task.export(task.as_exported(with_sizes(raw, images, size), settings), out, format, settings, graph)
