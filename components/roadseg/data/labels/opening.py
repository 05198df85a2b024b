"""Open whatever `--labels` names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roadseg import storage
from roadseg.artifacts.dataset import DatasetManifest, read_sample, sample_files
from roadseg.artifacts.manifest import kind_of
from roadseg.artifacts.schema import LabelSchema
from roadseg.data.files import listing
from roadseg.data.files.archives import unpacked
from roadseg.data.files.layouts import find_collections, is_spare_rendering
from roadseg.data.labels.label_set import LabelSet, is_vector
from roadseg.data.labels.reading import Labels
from roadseg.data.labels.schema import is_table
from roadseg.data.labels.tables import table_labels
from roadseg.errors import InputError
from roadseg.geo.grid import ArrayReader, Grid, Reader
from roadseg.settings.data import DataSettings


@contextmanager
def open_labels(
    uri: storage.Uri, settings: DataSettings, known: LabelSchema | None = None
) -> Iterator[Labels]:
    """A CSV, a vector file, a raster, or a folder, zip or dataset of masks, with or without their images.

    `known` is the schema of the predictions that they are to score.
    """
    if is_table(uri):
        yield table_labels(uri, settings, known)
        return
    if is_vector(str(uri)) and not Path(uri).is_dir():
        yield Labels.alone({Path(uri).stem: str(uri)}, settings, known)
        return
    with unpacked(uri, download=True) as root:
        if not listing.is_file(root) and kind_of(root) == DatasetManifest.KIND:
            yield _DatasetLabels(Path(root), settings)
            return
        folder, paths = listing.list_contents(root)
        rasters, vectors = listing.split_by_kind(paths)
        collections = find_collections(rasters, vectors)
        beside_images = [path for found in collections for path in found.labels]
        masks = [path for path in rasters if not is_spare_rendering(path)]
        files = listing.name_files(folder, beside_images or masks or vectors)
        if not files:
            raise InputError(f"{uri} holds no labels. Give masks, GeoJSON, a GeoPackage or a Shapefile.")
        if problems := listing.name_clashes(files):
            raise InputError("\n".join(problems))
        labels = Labels.alone(dict(files), settings, known)
        labels.images = dict(
            listing.name_files(folder, [path for found in collections for path in found.images])
        )
        yield labels


class _DatasetLabels(Labels):
    def __init__(self, folder: Path, settings: DataSettings) -> None:
        manifest = DatasetManifest.read(folder)
        self._folder, self._items = folder, {item.name: item for item in manifest.items}
        super().__init__(
            {name: str(sample_files(folder, name)[2]) for name in self._items}, LabelSet((), settings)
        )
        self.declared = manifest.labels

    @contextmanager
    def open(self, name: str, grid: Grid | None = None, view: Grid | None = None) -> Iterator[Reader]:
        _, mask, valid = read_sample(
            self._folder, self._items[self.name_for(name) or next(iter(self._items))]
        )
        yield self._laid_on(ArrayReader(mask, valid), name, grid, view)
