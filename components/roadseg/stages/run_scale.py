"""Find out before a run trains whether its members will be able to predict its test images at their scale."""

from functools import cache

from roadseg import storage
from roadseg.artifacts.dataset import DatasetManifest
from roadseg.artifacts.manifest import kind_of
from roadseg.artifacts.model import ModelManifest
from roadseg.data.dataset.survey import Survey, usual_resolution_m
from roadseg.data.files import listing
from roadseg.data.files.archives import unpacked
from roadseg.data.files.layouts import find_collections
from roadseg.geo.opening import readable_grids
from roadseg.prediction.resolution import check_scales, model_resolutions
from roadseg.settings.run import Settings


def check_run_scale(settings: Settings, data: str, labels: str, test: str) -> None:
    predict = settings.predict

    @cache
    def trained_m() -> float | None:
        return settings.data.resolution_m or (
            _resolution_of(data, labels) if data else settings.area.resolution_m
        )

    def check(files: list[listing.ImageFile]) -> None:
        placed = any(grid.crs for _, grid in readable_grids([file.uri for file in files]))
        # Plain test pictures need no look at the training data, which may be large and far away.
        if placed or predict.model_resolution_m or predict.image_resolution_m:
            recorded = [
                ModelManifest.read(member.model).imagery.resolution_m if member.model else trained_m()
                for member in settings.members
            ]
            check_scales(files, model_resolutions(recorded, predict), predict)

    if not test:
        check([])
        return
    with listing.find_images(test, problems=[]) as files:
        check(files)


def _resolution_of(data: str, labels: str) -> float | None:
    """The resolution that fetch will record, from the images' headers."""
    with unpacked(data, download=False) as root:
        if not listing.is_file(root) and kind_of(root) == DatasetManifest.KIND:
            return DatasetManifest.read(root).imagery.resolution_m
        folder, paths = listing.list_contents(root)
        rasters, vectors = listing.split_by_kind(paths)
        collections = [] if labels else find_collections(rasters, vectors)
        images = [path for found in collections for path in found.images] or rasters
        uris = [storage.join(folder, path) for path in images]
        own = [uri for uri in uris if not (labels and f"{uri}/".startswith(f"{labels.rstrip('/')}/"))]
        return usual_resolution_m([Survey(grid, None) for _, grid in readable_grids(own)])
