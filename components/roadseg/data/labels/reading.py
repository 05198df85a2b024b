"""Users' labels, as masks or as vector files, laid on the grid of the image that they belong to."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from roadseg import storage
from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.dataset import DatasetManifest, read_sample, sample_files
from roadseg.artifacts.manifest import kind_of
from roadseg.data.files import listing, naming
from roadseg.data.files.archives import unpacked
from roadseg.data.files.layouts import find_collections
from roadseg.data.labels.mask_checks import check_classes
from roadseg.data.labels.masks import open_mask
from roadseg.data.labels.road_widths import width_m
from roadseg.errors import InputError
from roadseg.geo.grid import ArrayReader, Grid, Reader
from roadseg.geo.resampling import resampled
from roadseg.paths import suffix_of
from roadseg.settings.data import DataSettings

if TYPE_CHECKING:
    from roadseg.data.labels.road_shapes import Roads


class NotCoveredError(InputError):
    """The labels lie elsewhere than the image."""


@contextmanager
def open_labels(uri: storage.Uri, settings: DataSettings) -> Iterator["Labels"]:
    """A vector file, a label raster, or a folder, zip or dataset of masks, with or without their images."""
    if is_vector(str(uri)) and not Path(uri).is_dir():
        yield Labels({Path(uri).stem: str(uri)}, settings)
        return
    with unpacked(uri, download=True) as root:
        if not listing.is_file(root) and kind_of(root) == DatasetManifest.KIND:
            yield _DatasetLabels(Path(root), settings)
            return
        folder, paths = listing.list_contents(root)
        rasters, vectors = listing.split_by_kind(paths)
        beside_images = [path for found in find_collections(rasters, vectors) for path in found.labels]
        files = listing.name_files(folder, beside_images or rasters or vectors)
        if not files:
            raise InputError(f"{uri} holds no labels. Give masks, GeoJSON, a GeoPackage or a Shapefile.")
        if problems := listing.name_clashes(files):
            raise InputError("\n".join(problems))
        yield Labels(dict(files), settings)


class Labels:
    """Files by name. A lone file also labels georeferenced images of any other name, by their place."""

    def __init__(self, files: Mapping[str, str], settings: DataSettings) -> None:
        self.files = files
        self.settings = settings
        self._index = naming.NameIndex(files)
        self._lone = next(iter(files)) if len(files) == 1 else None
        self._lock = threading.Lock()
        self._checked: set[str] = set()
        self.names = None if self._lone and is_vector(files[self._lone]) else list(files)
        """None for one vector file."""
        self.are_vectors = all(map(is_vector, files.values()))

    def name_for(self, image_name: str, *, by_place: bool = True) -> str | None:
        """Which of `files` labels an image, such as 1_mask for 1_sat."""
        found = self._index.find(image_name)
        if len(found) > 1:
            uris = " and ".join(self.files[name] for name in found)
            raise InputError(f"{uris} could each be the labels of {image_name}. Remove or rename one.")
        return found[0] if found else self._lone if by_place and self._labels_by_place else None

    @contextmanager
    def open(self, name: str, grid: Grid | None = None) -> Iterator[Reader]:
        """The labels of the image with that name and grid. Only masks can do without the grid."""
        uri = self._uri_for(name)
        if is_vector(uri):
            yield self._drawing(uri, name, grid)
            return
        with open_mask(uri, self.settings.ignore_value, road_values=self.settings.road_values) as mask:
            aligned = mask if grid is None else _aligned(mask, grid, uri, name)
            if uri not in self._checked:
                check_classes(mask)
                self._checked.add(uri)
            yield aligned

    def lines(self, grid: Grid, name: str = "") -> np.ndarray | None:
        """Centrelines in a grid's pixel coordinates, if the labels are lines. Several files need `name`."""
        found = self.name_for(name) or self._lone
        if found is None or not is_vector(self.files[found]):
            return None
        return self._drawing(self.files[found], name, grid).roads.lines(grid)

    @cached_property
    def _labels_by_place(self) -> bool:
        if self._lone is None or self.names is None:
            return self._lone is not None
        with open_mask(self.files[self._lone]) as mask:
            return mask.grid.crs is not None

    def _uri_for(self, name: str) -> str:
        found = self.name_for(name) or self._lone
        if found is None:
            raise InputError(f"There are no labels for {name}. Add a mask of that name.")
        return self.files[found]

    def _drawing(self, uri: str, name: str, grid: Grid | None) -> "Drawing":
        if grid is None or grid.crs is None:
            raise InputError(
                f"{name} has no georeference, so the roads in {uri} cannot be placed on it. "
                "Give a GeoTIFF with a CRS, or masks as labels."
            )
        with self._lock:  # Every thread wants the one shared file first.
            shared = self._shared_roads if self._lone else None
        roads = _read_roads(uri, self.settings) if shared is None else shared
        # A chip's own file may be empty: there are no roads in it.
        if (len(roads) or self._lone) and not roads.cover(grid):
            extent = ", ".join(f"{value:.7g}" for value in roads.extent) if len(roads) else ""
            cause = f"they lie within {extent}" if extent else "it holds no road lines or polygons"
            raise NotCoveredError(f"The labels in {uri} miss {name}: {cause}. Check the file and its CRS.")
        return Drawing(roads, grid)

    @cached_property
    def _shared_roads(self) -> "Roads":
        return _read_roads(next(iter(self.files.values())), self.settings)


class Drawing:
    """Vector roads, read as a mask."""

    def __init__(self, roads: "Roads", grid: Grid) -> None:
        self.roads = roads
        self.grid = grid

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        return self.roads.draw(self.grid.window(top, left, height, width)), None


class _DatasetLabels(Labels):
    def __init__(self, folder: Path, settings: DataSettings) -> None:
        self._folder = folder
        self._items = {item.name: item for item in DatasetManifest.read(folder).items}
        super().__init__({name: str(sample_files(folder, name)[2]) for name in self._items}, settings)

    @contextmanager
    def open(self, name: str, grid: Grid | None = None) -> Iterator[Reader]:
        uri = self._uri_for(name)
        _, mask, valid = read_sample(
            self._folder, self._items[self.name_for(name) or next(iter(self._items))]
        )
        held = ArrayReader(mask, valid)
        yield held if grid is None else _aligned(held, grid, uri, name)


def is_vector(uri: str) -> bool:
    return suffix_of(uri) in (*naming.VECTOR_SUFFIXES, ".json")


def _read_roads(uri: str, settings: DataSettings) -> "Roads":
    import shapely

    from roadseg.data.labels.road_shapes import Roads
    from roadseg.geo.vectors import read_features

    geometries, tags, crs = read_features(uri)
    widths_m = np.array([width_m(own, settings.road_width_m) or 0 for own in tags])
    kept = (widths_m > 0) & (shapely.get_dimensions(geometries) > 0)
    return Roads(shapely.make_valid(geometries[kept], method="structure"), widths_m[kept].tolist(), crs)


def _aligned(mask: Reader, grid: Grid, uri: str, name: str) -> Reader:
    own = mask.grid
    if grid.coincides_with(own):
        return mask
    if not (own.crs and grid.crs):
        raise InputError(
            f"{uri} has {own.width} x {own.height} pixels, but its image {name} has {grid.width} x "
            f"{grid.height}. Save both at one size, and the same way up."
        )
    landed = grid.located_in(own, grid.corners)
    if not ((landed.max(axis=0) > 1) & (landed.min(axis=0) < (own.width - 1, own.height - 1))).all():
        raise NotCoveredError(f"The labels in {uri} miss {name}. Check the two files' georeferences.")
    return resampled(mask, grid)
