"""The export stage: predictions as a submission CSV, as masks, or as a road graph."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Literal

import numpy as np

from roadseg import storage
from roadseg.artifacts.destination import check_apart
from roadseg.artifacts.manifest import kind_of
from roadseg.artifacts.maps import blocks, write_map
from roadseg.artifacts.predictions import MasksManifest, Predictions, open_predictions
from roadseg.artifacts.publishing import new_artifact, new_file
from roadseg.errors import InputError
from roadseg.inference.cleaning import as_exported
from roadseg.messages import some_of
from roadseg.metrics import road_pixels
from roadseg.rasters.grid import Grid
from roadseg.rasters.listing import find_images
from roadseg.rasters.raster import open_raster, suffix_of
from roadseg.settings.graph import GraphSettings
from roadseg.settings.prediction import ExportSettings
from roadseg.submissions.ids import image_ids, pair_by_id
from roadseg.submissions.patches import patch_rows
from roadseg.submissions.run_length import find_edges, format_runs
from roadseg.submissions.table import write_table
from roadseg.threads import each

Format = Literal["csv", "rle", "masks", "geotiff", "geojson", "gpkg"]

_SUFFIXES = {"masks": (".png",), "geotiff": (".tif", ".tiff")}
_FORMATS_BY_SUFFIX = {
    ".csv": ("csv", "rle"),
    ".geojson": ("geojson",),
    ".gpkg": ("gpkg", "geojson"),
    **{suffix: (format,) for format, suffixes in _SUFFIXES.items() for suffix in suffixes},
}

log = logging.getLogger(__name__)


def export(
    predictions: storage.Uri,
    out: storage.Uri,
    format: Format,
    settings: ExportSettings,
    graph: GraphSettings,
    *,
    images: storage.Uri | None = None,
    size: tuple[int, int] | None = None,
) -> None:
    """Masks go into a folder, or into one file if `out` ends as an image's name does.

    A CSV does not hold its images' names, sizes or places. `images` supplies them, or `size` one
    height and width for all.
    """
    if format not in (fitting := _FORMATS_BY_SUFFIX.get(suffix_of(out), (format,))):
        raise InputError(
            f"{out} is the wrong name for the format {format}. Give --format {fitting[0]}, or another name."
        )
    with open_predictions(predictions) as raw:
        exported = as_exported(_sized(raw, images, size), settings)
        if format in _SUFFIXES:
            if kind_of(predictions) is None:  # An artifact lists its own maps.
                check_apart(out, predictions)
            check_apart(out, images)
            _export_masks(exported, out, _SUFFIXES[format])
            return
        with new_file(out) as path:
            if format == "geojson" or format == "gpkg":
                from roadseg.graph.export import export_graph

                # A .gpkg that holds GeoJSON would open nowhere.
                layout = "gpkg" if suffix_of(out) == ".gpkg" else format
                export_graph(exported, path, layout, exported.pixel_threshold, graph)
            elif format == "csv":
                write_table(path, "patch", _patch_rows(exported), settings.sample_submission)
            else:
                rows = each(lambda name: _run_row(exported, name), exported.names)
                write_table(path, "run-length", rows, settings.sample_submission)


def _sized(predictions: Predictions, images: storage.Uri | None, size: tuple[int, int] | None) -> Predictions:
    if images is None and size is None:
        return predictions
    if predictions.sized or (images and size):
        raise InputError("Give either --images or --size, and only when the predictions are a CSV.")
    if images is None:
        assert size
        return replace(predictions, opener=lambda name, _: predictions.open(name, Grid(*size)))
    with find_images(images) as files:
        uris = dict(files)
        named = all(name in uris for name in predictions.names)
        pairs = {name: name for name in predictions.names} if named else pair_by_id(predictions.names, uris)
        if lacking := [name for name in predictions.names if name not in pairs]:
            raise InputError(f"{images} has no image for {some_of(lacking, 50)}. Give the CSV's own images.")
        if len(set(pairs.values())) < len(pairs):
            raise InputError(f"{predictions.source} spells one image's id in several ways. Use one spelling.")
        sources = {}
        for name, image in pairs.items():
            with open_raster(uris[image]) as raster:
                sources[image] = name, raster.grid
    return replace(
        predictions, names=tuple(sources), opener=lambda image, _: predictions.open(*sources[image])
    )


def _patch_rows(predictions: Predictions) -> Iterator[tuple[str, str]]:
    def rows(image_id: str, name: str) -> Iterator[tuple[str, str]]:
        with predictions.open(name) as reader:
            yield from patch_rows(image_id, reader, predictions.patch_threshold)

    return chain.from_iterable(rows(*pair) for pair in image_ids(predictions.names).items())


def _run_row(predictions: Predictions, name: str) -> tuple[str, str]:
    with predictions.open(name) as reader:
        return name, format_runs(find_edges(reader, predictions.pixel_threshold))


def _export_masks(predictions: Predictions, out: storage.Uri, suffixes: tuple[str, ...]) -> None:
    if suffix_of(out) not in suffixes:
        with new_artifact(out, MasksManifest.KIND) as folder:
            list(
                each(
                    lambda name: _write_mask(predictions, name, folder, name, suffixes[0]), predictions.names
                )
            )
            MasksManifest(threshold=predictions.pixel_threshold, credits=predictions.credits).write(folder)
    elif len(predictions.names) == 1:
        with new_file(out) as path:
            stem = PurePosixPath(out).stem
            _write_mask(predictions, predictions.names[0], path.parent, stem, suffixes[0]).replace(path)
    else:
        raise InputError(f"{out} names one file, but there are {len(predictions.names)} maps. Give a folder.")


def _write_mask(predictions: Predictions, name: str, folder: Path, stem: str, suffix: str) -> Path:
    with (
        predictions.open(name) as reader,
        write_map(folder, stem, reader.grid, predictions.credits, suffix) as writer,
    ):
        if suffix == ".tif" and reader.grid.crs is None:
            log.warning("%s has no georeference, so its TIFF has none either", name)
        for top, left, height, width in blocks(reader.grid):
            values, valid = reader.read(top, left, height, width)
            writer.write(top, left, road_pixels(values, predictions.pixel_threshold) * np.uint8(255), valid)
    return folder / writer.file
