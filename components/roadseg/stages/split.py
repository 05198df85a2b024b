"""Decide into how many shards a region's imagery is cut."""

from roadseg import storage
from roadseg.data.files.listing import find_images
from roadseg.errors import InputError
from roadseg.geo.opening import open_raster
from roadseg.prediction.mapping import STRIP_PX

MAX_SHARDS = 1000


def split(images: storage.Uri, shards: int) -> int:
    """The number of shards: at most `shards`, and fewer if the images are too small for that many."""
    check_count(shards)
    strips = 0
    with find_images(images) as files:
        for file in files[:shards]:
            with open_raster(file.uri) as raster:
                strips += -(-raster.grid.height // STRIP_PX)
    return min(shards, strips)


def check_count(shards: int) -> None:
    if not 1 <= shards <= MAX_SHARDS:
        raise InputError(f"shards is {shards}. A region has 1 to {MAX_SHARDS} shards.")
