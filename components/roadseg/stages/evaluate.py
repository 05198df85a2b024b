"""Score predictions against labels, pooled over all images."""

from typing import Any

from roadseg import storage
from roadseg.data.files.naming import is_road_file
from roadseg.data.labels.opening import open_labels
from roadseg.data.labels.schema import declared_schema
from roadseg.errors import InputError
from roadseg.prediction.sources import open_predictions, with_table
from roadseg.ratios import Evaluation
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
) -> dict[str, Any]:
    """Scores of the predictions as `settings` would export them; of their road graph too, given `graph`.

    Labels that have no prediction are an error unless `subset`, as leaving images out changes the score.
    """
    if is_road_file(predictions):
        return _evaluate_file(predictions, labels, data, graph, subset)
    return evaluation_of(predictions, labels, settings, data, graph, subset).scores


def evaluation_of(
    predictions: storage.Uri,
    labels: storage.Uri,
    settings: ExportSettings,
    data: DataSettings,
    graph: GraphSettings | None,
    subset: bool,
) -> Evaluation:
    with (
        open_predictions(predictions, known=declared_schema(data, None, labels)) as raw,
        open_labels(labels, data, raw.labels) as truth,
    ):
        if truth.declared.meaning != raw.labels.meaning:
            raise InputError(
                f"{predictions} predicts {raw.labels.meaning}, but {labels} was read as "
                f"{truth.declared.meaning}. Give labels of the kind that was trained on."
            )
        exporter = exporter_for(raw.labels)
        return exporter.evaluate(
            exporter.postprocessed(with_table(raw, truth.declared), settings),
            truth,
            str(labels),
            settings,
            graph,
            subset,
        )


def _evaluate_file(
    roads: storage.Uri, labels: storage.Uri, data: DataSettings, graph: GraphSettings | None, subset: bool
) -> dict[str, float]:
    # The libraries for vectors are slow to import.
    from roadseg.data.road_file import read_road_file
    from roadseg.roads.graph.file_scores import score_file

    if graph is None:
        raise InputError(f"{roads} is a road file, which has only the graph's scores. Leave out --no-graph.")
    with open_labels(labels, data) as truth:
        return score_file(read_road_file(roads, DataSettings()), truth, str(labels), graph, subset)
