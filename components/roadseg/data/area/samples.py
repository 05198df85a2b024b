"""Decide which cells become training samples, then fetch and write each."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from rasterio.env import ensure_env

import roadseg.geo.gdal_setup  # noqa: F401
from roadseg.data.area import pictures
from roadseg.data.area.ground import training_ground
from roadseg.data.area.imagery import ReadImagery
from roadseg.data.area.mercator import Cell
from roadseg.data.area.request import SampleRequest, UnusableError
from roadseg.data.area.sampling import Packing
from roadseg.data.area.writing import write_tile
from roadseg.errors import InputError
from roadseg.settings.area import AreaSettings

DEFAULT_COUNT = 1000
# Dropped samples are replaced, up to this many tries for each that is wanted. This bounds the bill.
TRIES_PER_SAMPLE = 2
MIN_VALID_SHARE = 0.25
NO_IMAGERY = "no imagery"


@dataclass(frozen=True)
class Selection:
    packing: Packing
    seed: int
    count: int

    @property
    def max_tries(self) -> int:
        return min(len(self.packing), TRIES_PER_SAMPLE * self.count)

    def cells(self) -> Iterator[Cell]:
        return islice(self.packing.shuffled(self.seed), self.max_tries)


def select(area: AreaSettings) -> Selection:
    packing = Packing(training_ground(area), area.resolution_m, area.tile_px)
    if len(packing) < (area.count or 1):
        raise InputError(
            f"The area holds {len(packing):,} samples of {area.tile_px * area.resolution_m:g} m a side "
            f"without overlap, not {area.count or 1:,}. Enlarge it, or lower area.count, area.tile_px "
            "or area.resolution_m."
        )
    return Selection(packing, area.seed, area.count or min(len(packing), DEFAULT_COUNT))


# One GDAL environment for the sample. Otherwise each call to rasterio sets up its own.
@ensure_env
def fetch_sample(
    area: AreaSettings, read_imagery: ReadImagery, folder: Path, job: SampleRequest
) -> str | None:
    """Write one pair, or give the reason for dropping it."""
    try:
        # The mask comes first: nothing is paid for imagery that has no label.
        mask = job.read_mask()
    except UnusableError as error:
        return str(error)
    if np.count_nonzero(mask > 127) < area.min_road_share * mask.size:
        return "too little road"
    picture = read_imagery(job.cell)
    valid = pictures.valid_pixels(picture)
    if np.count_nonzero(valid) < MIN_VALID_SHARE * valid.size:
        return NO_IMAGERY
    if pictures.is_partly_blank(picture):
        return "partly blank"
    grid, name = job.cell.grid, f"{job.cell.name}.tif"
    write_tile(folder / "images" / name, grid, picture[..., :3], None if valid.all() else valid)
    write_tile(folder / "masks" / name, grid, mask[..., None])
    return None
