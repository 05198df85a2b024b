"""Cut labelled images into the items of a dataset."""

import hashlib
import itertools
from collections.abc import Iterator
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadseg.artifacts.dataset import Item, Role, Sample, class_shares, write_sample
from roadseg.artifacts.maps import check_whole_size
from roadseg.artifacts.schema import LabelSchema
from roadseg.data.dataset.duplicates import signature
from roadseg.data.dataset.findings import Findings
from roadseg.data.dataset.pairing import Pair
from roadseg.data.labels.reading import NotCoveredError
from roadseg.errors import InputError
from roadseg.geo.grid import LON_LAT, MAX_ENLARGEMENT, Grid, Reader, Window, all_valid, with_validity
from roadseg.geo.imagery import Imagery
from roadseg.geo.resampling import resampled
from roadseg.geo.scene import open_scene

MIN_VALID_SHARE = 0.05


class Tile(NamedTuple):
    """An item that is written, with what is needed to group it and to digest the dataset."""

    item: Item
    label_digest: str
    signature: np.ndarray


def describe(item: Item, sample: Sample) -> Tile:
    parts = [sample.mask] if sample.valid is None else [sample.mask, sample.valid]
    return Tile(item, _digest(*parts), signature(sample.image))


def name_in_role(name: str, role: Role) -> str:
    return name if role == "main" else f"{role}/{name}"


class Cutting(NamedTuple):
    """How images become items. Overlapping labels and boxes are scored by image, so theirs stay whole."""

    labels: LabelSchema
    resolution_m: float | None
    tile_px: int

    def view(self, grid: Grid) -> Grid:
        """The grid on which an image is stored."""
        if self.labels.kind != "boxes":
            return grid.at_resolution(self.resolution_m)
        factor = self.tile_px / max(grid.height, grid.width)
        return grid.scaled(factor, factor) if factor < 1 else grid

    def tile_counts(self, view: Grid) -> tuple[int, int]:
        """Rows and columns of tiles."""
        if self.labels.table:
            return 1, 1
        return max(int(view.height / self.tile_px + 0.5), 1), max(int(view.width / self.tile_px + 0.5), 1)


class Tiler(NamedTuple):
    folder: Path
    imagery: Imagery
    cutting: Cutting
    block_tiles: int
    """Tiles of a scene are grouped in squares with this many a side."""
    pool: Executor
    findings: Findings

    def cut(self, pair: Pair, role: Role) -> list[Tile]:
        """Problems are noted in the findings."""
        with self.findings.noting_problems(), open_scene(pair.image, self.imagery) as scene:
            grid = self.cutting.view(scene.grid)
            if grid.width > MAX_ENLARGEMENT * scene.grid.width:
                raise InputError(
                    f"{pair.image} has pixels of {scene.grid.resolution_m:.3g} m, too coarse for training at "
                    f"{self.cutting.resolution_m:g} m. Remove it, or raise data.resolution_m."
                )
            if self.cutting.labels.table:
                check_whole_size(pair.image, grid)
            with self.findings.noting_problems():
                return self._cut_labelled(pair, role, scene, grid)
            # The labels are at fault, but the image may be too.
            for window in scene.grid.blocks(self.cutting.tile_px):
                scene.read(*window)
        return []

    def _cut_labelled(self, pair: Pair, role: Role, scene: Reader, grid: Grid) -> list[Tile]:
        by_name = pair.labels.names and not grid.crs and not pair.labels.declared.table
        if by_name and not pair.labels.name_for(pair.key, by_place=False):
            raise InputError(
                f"{pair.image} has no mask of its name, and no georeference to find one by. Add either."
            )
        try:
            with pair.labels.open(pair.key, scene.grid, view=grid) as mask:
                image = resampled(scene, grid)
                pieces = list(self._pieces(name_in_role(pair.name, role), grid))
                spread = self.pool.map if len(pieces) > 1 else map
                tiles = spread(lambda piece: self._write(pair, role, image, mask, *piece), pieces)
                return [tile for tile in tiles if tile]
        except NotCoveredError as error:
            if len(pair.labels.files) > 1:
                raise
            self.findings.not_covered[pair.image] = str(error)
            return []

    def _pieces(self, name: str, grid: Grid) -> Iterator[tuple[str, str, Window]]:
        """Each tile's name, group and window. Sizes differ by a pixel at most, and no tiles overlap."""
        rows, columns = self.cutting.tile_counts(grid)
        for row, column in itertools.product(range(rows), range(columns)):
            top, bottom = (grid.height * edge // rows for edge in (row, row + 1))
            left, right = (grid.width * edge // columns for edge in (column, column + 1))
            yield (
                name if rows * columns == 1 else f"{name}_y{top}_x{left}",
                f"{name}/{row // self.block_tiles}/{column // self.block_tiles}",
                (top, left, bottom - top, right - left),
            )

    def _write(
        self, pair: Pair, role: Role, image: Reader, mask: Reader, name: str, group: str, window: Window
    ) -> Tile | None:
        grid = image.grid.window(*window)
        coverage, has_labels = mask.read(*window)
        if has_labels is not None and not has_labels.any():
            self.findings.left_out["beyond the extent of the labels"].append(name)
            return None
        pixels, has_imagery = image.read(*window)
        if self.cutting.labels.kind == "boxes":  # Nodata must not cut into a box.
            has_imagery = None
        coverage, valid = with_validity(coverage, all_valid(has_imagery, has_labels))
        if valid is not None and valid.mean() < MIN_VALID_SHARE:
            self.findings.left_out["almost all nodata or ignored"].append(name)
            return None
        sample = Sample(pixels, coverage, valid)
        item = Item(
            name=name,
            role=role,
            group=group,
            digest=_digest(pixels),
            height=grid.height,
            width=grid.width,
            class_shares=class_shares(sample, self.cutting.labels),
            corners=tuple(map(tuple, grid.outline(LON_LAT, points_per_side=1).tolist()))
            if grid.crs
            else None,
        )
        write_sample(self.folder, name, sample)
        return describe(item, sample)


def _digest(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(str(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]
