"""What is made of road maps: scores, the course's patch CSV, masks and a road graph."""

from pathlib import Path

from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.region import GEOJSON, GEOPACKAGE
from roadseg.artifacts.run import SUBMISSION
from roadseg.artifacts.schema import LabelSchema, Thresholds
from roadseg.data.labels.reading import Labels
from roadseg.ratios import Evaluation
from roadseg.roads import cleaning, evaluation, exports
from roadseg.roads.submissions.sample import check_sample
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.tasks.exporter import Exporter


class RoadExporter(Exporter):
    run_files = (SUBMISSION,)
    region_files = (GEOJSON, GEOPACKAGE)

    postprocessed = staticmethod(cleaning.postprocessed)
    export = staticmethod(exports.export)

    def given_thresholds(self, labels: LabelSchema, settings: ExportSettings) -> Thresholds:
        return cleaning.given_thresholds(settings)

    def evaluate(
        self,
        predictions: Predictions,
        labels: Labels,
        source: str,
        settings: ExportSettings,
        graph: GraphSettings | None,
        subset: bool,
    ) -> Evaluation:
        return evaluation.score(predictions, labels, source, graph, subset)

    def write_run_files(self, predictions: Predictions, folder: Path, settings: ExportSettings) -> None:
        exports.write_submission(predictions, folder / SUBMISSION, settings)

    def write_region_files(
        self, predictions: Predictions, folder: Path, settings: ExportSettings, graph: GraphSettings
    ) -> None:
        from roadseg.roads.graph.export import trace_all, write_graphs  # SciPy is slow to import.

        graphs = trace_all(predictions, predictions.thresholds["pixel"], graph)
        write_graphs(graphs, folder / GEOJSON, "geojson", predictions.credits)
        write_graphs(graphs, folder / GEOPACKAGE, "gpkg", predictions.credits)

    def check_run_files(self, labels: LabelSchema, settings: ExportSettings, test_images: str) -> None:
        if settings.sample_submission:
            check_sample(settings.sample_submission, test_images)
