"""Apply the export settings to predictions: given thresholds, and the removal of specks of road."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import cv2
import numpy as np

from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.schema import Thresholds
from roadseg.geo.grid import Grid, Reader
from roadseg.roads.metrics import DEFAULT_THRESHOLDS, road_pixels
from roadseg.settings.prediction import ExportSettings

_FIRST_MARGIN_PX = 64


def given_thresholds(settings: ExportSettings) -> Thresholds:
    given = {"patch": settings.threshold, "pixel": settings.pixel_threshold}
    return {unit: value for unit, value in given.items() if value is not None}


def postprocessed(predictions: Predictions, settings: ExportSettings) -> Predictions:
    thresholds = DEFAULT_THRESHOLDS | predictions.thresholds | given_thresholds(settings)

    @contextmanager
    def open_cleaned(name: str, grid: Grid | None) -> Iterator[Reader]:
        with predictions.open(name, grid) as reader:
            yield _WithoutSpecks(reader.grid, reader, thresholds["pixel"], settings.min_component_px)

    opener = open_cleaned if settings.min_component_px > 1 else predictions.opener
    return replace(predictions, thresholds=thresholds, opener=opener)


@dataclass(frozen=True)
class _WithoutSpecks:
    """Reads 0 on each 8-connected piece of road below a size, however the pieces fall across blocks."""

    grid: Grid
    source: Reader
    threshold: float
    min_px: int

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        margin = _FIRST_MARGIN_PX
        while True:
            y0, y1 = max(top - margin, 0), min(top + height + margin, self.grid.height)
            x0, x1 = max(left - margin, 0), min(left + width + margin, self.grid.width)
            values, valid = self.source.read(y0, x0, y1 - y0, x1 - x0)
            road = road_pixels(values, self.threshold)
            _, pieces, stats, _ = cv2.connectedComponentsWithStats(road.view(np.uint8), connectivity=8)
            small = stats[:, cv2.CC_STAT_AREA] < self.min_px
            small[0] = False
            core = np.s_[top - y0 : top - y0 + height, left - x0 : left - x0 + width]
            labels = np.asarray(pieces, np.int32)
            specks = small[labels[core]]
            # A piece that runs out of what was read may be larger than it looks: then read further.
            sides = [labels[0], labels[-1], labels[:, 0], labels[:, -1]]
            cut = [y0 > 0, y1 < self.grid.height, x0 > 0, x1 < self.grid.width]
            in_core = labels[core][specks]
            if not any(
                is_cut and np.isin(side, in_core).any() for side, is_cut in zip(sides, cut, strict=True)
            ):
                return values[core] * ~specks, None if valid is None else valid[core]
            margin *= 2
