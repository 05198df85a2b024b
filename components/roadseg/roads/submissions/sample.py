"""Check that a sample submission fits the test images, so that a mismatch fails before training."""

import numpy as np

from roadseg.data.files.listing import find_images
from roadseg.data.tables.ids import submission_ids
from roadseg.data.tables.submission import read_table, write_table
from roadseg.errors import InputError
from roadseg.geo.grid import Grid
from roadseg.geo.opening import open_raster
from roadseg.roads.metrics import PATCH_PX
from roadseg.roads.submissions.patches import PatchMask, patch_rows
from roadseg.storage import temporary_folder


def check_sample(sample: str, images: str) -> None:
    read_table(sample)
    if not images:
        raise InputError(f"{sample} is a sample submission, but there are no test images. Give --test.")
    try:
        grids = _grids(images)
    except InputError:
        return  # The next step checks the images, and lists all of their faults at once.
    rows = (row for key, grid in grids.items() for row in patch_rows(key, _no_road(grid), threshold=1))
    with temporary_folder() as folder:
        try:
            write_table(folder / "trial.csv", "patch", rows, sample)
        except InputError as error:
            raise InputError(f"{sample} does not fit the test images in {images}. {error}") from None


def _grids(images: str) -> dict[str, Grid]:
    grids = {}
    with find_images(images) as files:
        uris = dict(files)
        for key, name in submission_ids(list(uris)).items():
            with open_raster(uris[name]) as raster:
                grids[key] = raster.grid
    return grids


def _no_road(grid: Grid) -> PatchMask:
    return PatchMask(grid, np.zeros((grid.height // PATCH_PX + 1, grid.width // PATCH_PX + 1), np.bool_))
