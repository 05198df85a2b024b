"""The other half of a task: its decision rule, scores and exports.

The halves have separate modules and tables because a step reruns when any code that it imports changes.
An edit to an export must not retrain the members.
"""

from abc import ABC, abstractmethod
from pathlib import Path

from roadseg import storage
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.schema import LabelSchema, Thresholds
from roadseg.data.labels.reading import Labels
from roadseg.errors import InputError
from roadseg.ratios import Evaluation
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings


class Exporter(ABC):
    run_files: tuple[str, ...]
    """The names that `write_run_files` writes."""
    region_files: tuple[str, ...] = ()
    """The names that `write_region_files` may write."""

    def given_thresholds(self, labels: LabelSchema, settings: ExportSettings) -> Thresholds:
        return {}

    def postprocessed(self, predictions: Predictions, settings: ExportSettings) -> Predictions:
        """The predictions with final thresholds and post-processing, for `evaluate` and the writers."""
        return predictions

    @abstractmethod
    def evaluate(
        self,
        predictions: Predictions,
        labels: Labels,
        source: str,
        settings: ExportSettings,
        graph: GraphSettings | None,
        subset: bool,
    ) -> Evaluation: ...

    @abstractmethod
    def export(
        self,
        raw: Predictions,
        out: storage.Uri,
        format: str,
        settings: ExportSettings,
        graph: GraphSettings,
        images: storage.Uri | None,
        size: tuple[int, int] | None,
    ) -> None:
        """Post-process and write raw predictions. `images` or `size` gives the sizes that a CSV lacks."""

    @abstractmethod
    def write_run_files(self, predictions: Predictions, folder: Path, settings: ExportSettings) -> None:
        """Write the task's files for a RUN, such as submission.csv, beside a set of predictions."""

    def write_region_files(
        self, predictions: Predictions, folder: Path, settings: ExportSettings, graph: GraphSettings
    ) -> None:
        """Write the task's files for a mapped region, such as the road graph, beside its predictions."""
        raise InputError(
            f"{predictions.source} holds {predictions.labels.meaning}, and no region. Export it."
        )

    @abstractmethod
    def check_run_files(self, labels: LabelSchema, settings: ExportSettings, test_images: str) -> None:
        """Refuse before training what `write_run_files` would refuse after it."""
