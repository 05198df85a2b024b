"""Write what was fetched as GeoTIFFs."""

from collections.abc import Iterable
from pathlib import Path

import rasterio
import rasterio.windows
from rasterio.io import MemoryFile

from roadseg.arrays import Bytes, Flags
from roadseg.geo.grid import Grid, Window, with_validity
from roadseg.geo.writing import Checksums, profile, writing

Block = tuple[Window, Bytes, Flags]


def write_tile(path: Path, grid: Grid, pixels: Bytes, valid: Flags | None = None) -> None:
    """`pixels` is HxWxB. Python writes the file, and so notices a full disk."""
    # Photographs hardly shrink without loss, and these files last only until the dataset is built.
    compression = "packbits" if pixels.shape[2] == 1 else "none"
    with MemoryFile() as memory:
        with memory.open(**profile(grid, pixels.shape[2]), compress=compression) as dataset:
            dataset.write(with_validity(pixels, valid)[0].transpose(2, 0, 1))
            if valid is not None:
                dataset.write_mask(valid)
        path.write_bytes(memory.getbuffer())


def write_scene(path: Path, grid: Grid, tile_px: int, blocks: Iterable[Block]) -> None:
    """A large RGB image. Ground that no block covers has no data, and takes no room."""
    layout = {"tiled": True, "blockxsize": tile_px, "blockysize": tile_px, "sparse_ok": True}
    options = {"compress": "deflate", "zlevel": 1, "predictor": 2, "bigtiff": "if_safer"}
    checksums = Checksums()
    with writing(str(path)):
        with rasterio.open(path, "w", **profile(grid, 3), **layout, **options) as dataset:
            for (top, left, height, width), pixels, valid in blocks:
                window, kept = rasterio.windows.Window(left, top, width, height), pixels * valid[..., None]
                dataset.write(kept.transpose(2, 0, 1), window=window)
                dataset.write_mask(valid, window=window)
                checksums.add((top, left, height, width), kept, valid)
        checksums.verify(path)
