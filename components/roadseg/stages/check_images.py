"""Check the images to predict, and gather them in an images artifact."""

from roadseg.artifacts.destination import check_apart
from roadseg.artifacts.images import ImagesManifest
from roadseg.artifacts.publishing import new_artifact
from roadseg.data.dataset.findings import Findings
from roadseg.data.files.listing import find_images, image_credits
from roadseg.data.inheritance import inherited_settings
from roadseg.data.unlabelled import check_pixels, write_images
from roadseg.settings.data import DataSettings
from roadseg.storage import Uri


def check_images(images: Uri | None, out: Uri, settings: DataSettings, start_from: Uri | None = None) -> None:
    """Without images, the artifact is empty."""
    check_apart(out, images)
    with new_artifact(out, ImagesManifest.KIND) as folder:
        if not images:
            write_images(folder, [])
            return
        findings = Findings()
        with find_images(images, problems=findings.problems) as files:
            check_pixels(files, inherited_settings(settings, start_from), findings)
            findings.raise_problems()
            write_images(folder, files, image_credits(images))
