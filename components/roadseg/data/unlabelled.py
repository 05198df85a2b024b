"""Check the images to predict, and gather them in an images artifact."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from roadseg import storage
from roadseg.artifacts.images import FILES, ImagesManifest
from roadseg.data.dataset.findings import Findings
from roadseg.data.dataset.survey import declared_imagery
from roadseg.data.files.listing import ImageFile
from roadseg.data.files.parts import copy_image
from roadseg.geo.opening import GDAL_DRIVERS
from roadseg.geo.scene import open_scene
from roadseg.paths import suffix_of
from roadseg.settings.data import DataSettings
from roadseg.threads import each

BLOCK_PX = 1024
# A scene this large stays in its bucket, where each pod reads only its own part.
MAX_COPIED_BYTES = 2**28


def check_pixels(files: Sequence[ImageFile], settings: DataSettings, findings: Findings) -> None:
    """Every pixel is decoded, as a file that was cut off opens well enough."""

    def check(file: ImageFile) -> None:
        with findings.noting_problems(), open_scene(file.uri, declared_imagery(settings)) as scene:
            for window in scene.grid.blocks(BLOCK_PX):
                scene.read(*window)

    list(each(check, files))


def write_images(folder: Path, files: Sequence[ImageFile], credits: Sequence[str] = ()) -> None:
    def keep(file: ImageFile) -> str:
        suffix, spelt = suffix_of(file.uri), PurePosixPath(file.uri).suffix
        streams = storage.is_remote(file.uri) and suffix in GDAL_DRIVERS
        if streams and (suffix == ".vrt" or (storage.file_size(file.uri) or 0) > MAX_COPIED_BYTES):
            return file.uri
        copy_image(file.uri, folder / FILES / f"{file.name}{spelt}")
        return f"{FILES}/{file.name}{spelt}"

    paths = dict(zip((file.name for file in files), each(keep, files), strict=True))
    ImagesManifest(images=paths, credits=tuple(credits)).write(folder)
