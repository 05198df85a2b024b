"""Users' labels, as masks or as vector files, laid on the grid of the image that they belong to."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from roadseg.artifacts.schema import LabelSchema
from roadseg.data.files import naming
from roadseg.data.labels.label_set import LabelSet, is_vector
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, Reader
from roadseg.geo.opening import open_raster
from roadseg.geo.resampling import resampled
from roadseg.settings.data import DataSettings

log = logging.getLogger(__name__)


class NotCoveredError(InputError):
    """The labels lie elsewhere than the image."""


class Labels:
    """Files by name. A lone file also labels georeferenced images of any other name, by their place."""

    def __init__(self, files: Mapping[str, str], whole_set: LabelSet) -> None:
        """`whole_set` may have more files, such as those of a sibling folder."""
        self.files = files
        self.whole_set = whole_set
        self.settings = whole_set.settings
        self.declared = whole_set.declared
        self._index = naming.NameIndex(files)
        self._lone = next(iter(files)) if len(files) == 1 else None
        self.names = None if self._lone and is_vector(files[self._lone]) else list(files)
        """None for one vector file."""
        self.images: Mapping[str, str] = {}
        """By name, any images that lie with the labels."""
        self.are_vectors = all(map(is_vector, files.values()))

    @classmethod
    def alone(cls, files: Mapping[str, str], settings: DataSettings, known: LabelSchema | None) -> "Labels":
        return cls(files, LabelSet(files.values(), settings, known))

    def schema(self) -> LabelSchema:
        """Ask once all of the labels have been opened."""
        return self.whole_set.schema()

    def name_for(self, image_name: str, *, by_place: bool = True) -> str | None:
        """Which of `files` labels an image, such as 1_mask for 1_sat."""
        found = self._index.find(image_name)
        if len(found) > 1:
            uris = " and ".join(self.files[name] for name in found)
            raise InputError(f"{uris} could each be the labels of {image_name}. Remove or rename one.")
        return found[0] if found else self._lone if by_place and self._labels_by_place else None

    def image_for(self, name: str) -> str | None:
        found = self._image_index.find(name)
        return self.images[found[0]] if len(found) == 1 else None

    @contextmanager
    def open(self, name: str, grid: Grid | None = None, view: Grid | None = None) -> Iterator[Reader]:
        """The labels of the image with that name and grid. Only masks can do without the grid.

        `view` is the same extent at another resolution, on which to give them.
        """
        uri = self._uri_for(name)
        if is_vector(uri):
            yield self._drawn(uri, name, view or grid)
            return
        with self.whole_set.masks.open(uri) as mask:
            yield self._laid_on(mask, name, grid, view)

    def lines(self, grid: Grid, name: str = "") -> np.ndarray | None:
        """Centrelines in a grid's pixel coordinates, if the labels are lines. Several files need `name`."""
        found = self.name_for(name) or self._lone
        if found is None or not is_vector(self.files[found]):
            return None
        return self.whole_set.vectors.roads(self.files[found]).lines(grid)

    @cached_property
    def _image_index(self) -> naming.NameIndex:
        return naming.NameIndex(self.images)

    @cached_property
    def _labels_by_place(self) -> bool:
        if self._lone is None or self.names is None:
            return self._lone is not None
        with open_raster(self.files[self._lone]) as mask:
            return mask.grid.crs is not None

    def _uri_for(self, name: str) -> str:
        found = self.name_for(name) or self._lone
        if found is None:
            raise InputError(f"There are no labels for {name}. Add a mask of that name.")
        return self.files[found]

    def _laid_on(self, mask: Reader, name: str, grid: Grid | None, view: Grid | None) -> Reader:
        blends = not self.declared.is_exclusive
        aligned = mask if grid is None else _aligned(mask, grid, self._uri_for(name), name, blends)
        seen = resampled(aligned, view, blends) if view else aligned
        return self._within_given_area(seen, view or grid or mask.grid, name)

    def _drawn(self, uri: str, name: str, grid: Grid | None) -> Reader:
        from roadseg.data.labels.drawing import Within

        if grid is None or grid.crs is None:
            raise InputError(
                f"{name} has no georeference, so the shapes in {uri} cannot be placed on it. "
                "Give a GeoTIFF with a CRS, or masks as labels."
            )
        roads = self.whole_set.vectors.roads(uri)
        drawing = self.whole_set.vectors.drawing(uri, grid)
        if not len(roads) and self._lone:
            raise NotCoveredError(
                f"{uri} holds no road lines or polygons ({self.whole_set.vectors}). Check the file, or name "
                "the roads in data.road_filter."
            )
        if self.settings.labelled_area or not len(roads):  # A chip's own file is empty if it has no roads.
            return self._within_given_area(drawing, grid, name)
        ground = self.whole_set.ground(uri).on(grid, own_file=not self._lone)
        if ground is None:
            return drawing
        if not ground.area:
            extent = ", ".join(f"{value:.7g}" for value in roads.extent)
            raise NotCoveredError(
                f"The labels in {uri} miss {name}: they lie within {extent}. Check the file and its CRS."
            )
        log.info(
            "The labels cover %.0f%% of %s. The rest does not count, unless data.labelled_area includes it",
            100 * ground.area / (grid.height * grid.width),
            name,
        )
        return Within(drawing, ground)

    def _within_given_area(self, mask: Reader, grid: Grid, name: str) -> Reader:
        if not self.settings.labelled_area:
            return mask
        import shapely

        from roadseg.data.labels.drawing import Within

        if grid.crs is None:
            raise InputError(
                f"{name} has no georeference, so data.labelled_area cannot be placed on it. Unset it."
            )
        return Within(mask, shapely.union_all(self.whole_set.given_area.shapes(grid)))


def _aligned(mask: Reader, grid: Grid, uri: str, name: str, interpolate: bool) -> Reader:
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
    return resampled(mask, grid, interpolate)
