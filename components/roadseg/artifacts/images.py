"""The images artifact: checked images to predict, as the user's own files.

manifest.json   ImagesManifest
files/          the images, with their sidecar files and a mosaic's tiles
"""

from roadseg.artifacts.manifest import Manifest

FILES = "files"


class ImagesManifest(Manifest):
    KIND = "images"
    VERSION = 1

    images: dict[str, str]
    """Each image's name, and its path in the artifact or, for a scene left in its bucket, its URI."""
    credits: tuple[str, ...] = ()
