"""Labels that are rows of one CSV: run lengths or boxes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from roadseg import storage
from roadseg.artifacts.schema import LabelSchema
from roadseg.data.labels.box_masks import box_mask
from roadseg.data.labels.label_set import LabelSet
from roadseg.data.labels.reading import Labels
from roadseg.data.labels.schema import table_kind
from roadseg.data.tables.boxes import BoxTable
from roadseg.data.tables.class_runs import ClassRuns
from roadseg.data.tables.ids import PathIndex
from roadseg.data.tables.submission import read_table
from roadseg.errors import InputError
from roadseg.geo.grid import ArrayReader, Grid, Reader
from roadseg.geo.resampling import resampled
from roadseg.settings.data import DataSettings


def table_labels(uri: storage.Uri, settings: DataSettings, known: LabelSchema | None) -> "TableLabels":
    if table_kind(uri) == "boxes":
        return BoxLabels(BoxTable(uri), settings)
    return RunLabels(
        ClassRuns(read_table(uri), known if known and known.kind == "overlapping" else None), settings
    )


class TableLabels(Labels):
    """`files` has the CSV for each of its ids."""

    lists_every_image = True
    """Otherwise an image with no row has empty labels."""

    def __init__(
        self, ids: Iterable[str], source: str, declared: LabelSchema, settings: DataSettings
    ) -> None:
        super().__init__(dict.fromkeys(ids, source), LabelSet((), settings))
        self.source, self.declared, self.names = source, declared, list(self.files)
        self._ends = PathIndex(self.files, source)

    def schema(self) -> LabelSchema:
        return self.declared

    def name_for(self, image_name: str, *, by_place: bool = True) -> str | None:
        return self._ends.find(image_name)


class RunLabels(TableLabels):
    def __init__(self, runs: ClassRuns, settings: DataSettings) -> None:
        if not runs.schema.classes:
            raise InputError(f"{runs.source} names no class. Give it the rows of the labels.")
        super().__init__(runs, runs.source, runs.schema, settings)
        self.runs, self.lists_every_image = runs, runs.lists_every_image

    @contextmanager
    def open(self, name: str, grid: Grid | None = None, view: Grid | None = None) -> Iterator[Reader]:
        masks = self.runs.masks(name, grid)
        own = ArrayReader(masks.read(0, 0, masks.grid.height, masks.grid.width)[0])
        yield resampled(own, Grid(view.height, view.width), interpolate=False) if view else own


class BoxLabels(TableLabels):
    def __init__(self, table: BoxTable, settings: DataSettings) -> None:
        super().__init__(table.boxes, table.source, table.schema, settings)
        self.table = table
        self._shares: dict[str, np.ndarray] = {}

    def schema(self) -> LabelSchema:
        mean = np.mean([self._shares[name] for name in sorted(self._shares)], axis=0)
        return self.declared.model_copy(update={"mean_box": tuple(mean.round(5).tolist())})

    @contextmanager
    def open(self, name: str, grid: Grid | None = None, view: Grid | None = None) -> Iterator[Reader]:
        assert grid
        self._shares[name] = self.table.box_in(name, grid.width, grid.height).shares
        yield ArrayReader(box_mask(self._shares[name], (view or grid).height, (view or grid).width))
