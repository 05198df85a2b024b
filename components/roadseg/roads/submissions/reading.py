"""A submission CSV, read as predictions."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from roadseg import storage
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.schema import ROADS
from roadseg.data.files.listing import find_images
from roadseg.data.tables.ids import pair_by_id
from roadseg.data.tables.run_length import run_mask, table_edges
from roadseg.data.tables.submission import Table
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, Reader
from roadseg.geo.opening import open_raster
from roadseg.messages import some_of
from roadseg.roads.submissions.patches import patch_grids, patch_mask


def read_submission(table: Table) -> Predictions:
    if not table.ids:
        raise InputError(f"{table.source} has a header but no rows. Predict some images first.")
    patches, edges = (patch_grids(table), {}) if table.kind == "patch" else ({}, table_edges(table))

    def open_mask(name: str, grid: Grid | None) -> AbstractContextManager[Reader]:
        if patches:
            return nullcontext(patch_mask(table.source, name, patches[name], grid))
        return nullcontext(run_mask(table.source, name, edges[name], grid))

    return Predictions(table.source, tuple(patches or edges), open_mask, ROADS, sized=False)


def with_sizes(
    predictions: Predictions, images: storage.Uri | None, size: tuple[int, int] | None
) -> Predictions:
    """A CSV does not hold its images' names, sizes or places. `images` gives them, or `size` one for all."""
    if images is None and size is None:
        return predictions
    if predictions.sized or (images and size):
        raise InputError("Give either --images or --size, and only when the predictions are a CSV.")
    if images is None:
        assert size
        return replace(predictions, opener=lambda name, _: predictions.open(name, Grid(*size)))
    with find_images(images) as files:
        uris = dict(files)
        pairs = {name: name for name in predictions.names if name in uris}
        if others := [name for name in predictions.names if name not in pairs]:
            pairs |= pair_by_id(others, [name for name in uris if name not in pairs])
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
