"""What is made of maps of exclusive classes: scores, masks, polygons, and one class as roads."""

from functools import partial
from pathlib import Path

from roadseg import storage
from roadseg.artifacts.masks import SUFFIXES, export_masks, write_masks
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.publishing import new_file
from roadseg.artifacts.region import POLYGONS
from roadseg.artifacts.run import MASKS
from roadseg.artifacts.schema import LabelSchema
from roadseg.classes import evaluation, masks
from roadseg.classes.decided import as_roads, class_number
from roadseg.data.labels.reading import Labels
from roadseg.errors import InputError
from roadseg.paths import suffix_of
from roadseg.ratios import Evaluation
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.tasks.exporter import Exporter
from roadseg.tasks.road_exporter import RoadExporter

_ROADS = RoadExporter()


class ClassExporter(Exporter):
    run_files = (MASKS, *_ROADS.run_files)
    region_files = (MASKS, POLYGONS, *_ROADS.region_files)

    def evaluate(
        self,
        predictions: Predictions,
        labels: Labels,
        source: str,
        settings: ExportSettings,
        graph: GraphSettings | None,
        subset: bool,
    ) -> Evaluation:
        return evaluation.score(predictions, labels, source, subset)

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
        if settings.road_class:
            _ROADS.export(as_roads(raw, settings.road_class), out, format, settings, graph, images, size)
        elif images or size:
            raise InputError("--images and --size are for predictions in a CSV. Leave them out.")
        elif format in SUFFIXES:
            write = masks.write_png if format == "masks" else masks.write_geotiff
            export_masks(raw, out, format, partial(write, raw))
        elif format in ("geojson", "gpkg"):
            from roadseg.classes.polygons import write_polygons  # Its libraries are slow to import.

            with new_file(out) as path:
                write_polygons(raw, path, "gpkg" if suffix_of(out) == ".gpkg" else format)
        else:
            raise InputError(
                f"Exclusive classes have no format {format}. Give --format masks, geotiff, geojson or "
                "gpkg, or take one class for roads with --road-class."
            )

    def write_run_files(self, predictions: Predictions, folder: Path, settings: ExportSettings) -> None:
        write_masks(predictions, folder / MASKS, partial(masks.write_fitting, predictions))
        if settings.road_class:
            _ROADS.write_run_files(_roads(predictions, settings.road_class, settings), folder, settings)

    def write_region_files(
        self, predictions: Predictions, folder: Path, settings: ExportSettings, graph: GraphSettings
    ) -> None:
        from roadseg.classes.polygons import write_polygons

        write_masks(predictions, folder / MASKS, partial(masks.write_geotiff, predictions))
        write_polygons(predictions, folder / POLYGONS, "gpkg")
        if settings.road_class:
            _ROADS.write_region_files(
                _roads(predictions, settings.road_class, settings), folder, settings, graph
            )

    def check_run_files(self, labels: LabelSchema, settings: ExportSettings, test_images: str) -> None:
        if settings.road_class:
            class_number(labels, settings.road_class)
            _ROADS.check_run_files(labels, settings, test_images)


def _roads(predictions: Predictions, name: str, settings: ExportSettings) -> Predictions:
    return _ROADS.postprocessed(as_roads(predictions, name), settings)
