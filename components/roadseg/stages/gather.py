"""Get the imagery of a region, checked against the model that is to map it."""

import logging

from roadseg import storage
from roadseg.artifacts.trained import open_trained
from roadseg.errors import InputError
from roadseg.settings.area import AreaSettings
from roadseg.settings.run import Settings
from roadseg.stages.check_images import check_images
from roadseg.stages.fetch import fetch_area_images

log = logging.getLogger(__name__)


def gather(
    model: storage.Uri,
    images: storage.Uri | None,
    out: storage.Uri,
    settings: Settings,
    cache: storage.Uri | None = None,
) -> None:
    """Check the images, or fetch the settings' area, and write an images artifact."""
    if bool(images) == settings.area.requested:
        raise InputError("Give either --images or an area (area.bbox, area.polygons or area.cities) to map.")
    # A wrong model must fail before any imagery is paid for.
    imagery = open_trained(model).first_model().imagery
    if images:
        check_images(images, out, settings.data.model_copy(update={"bands": imagery.bands}))
    elif max(imagery.bands) > 3 or imagery.value_ranges:
        raise InputError(f"Areas come as 8-bit RGB, but {model} was trained on other imagery. Give --images.")
    else:
        area = settings.area
        if imagery.resolution_m and area.resolution_m == AreaSettings().resolution_m:
            log.info("Fetching at the model's resolution, %.2g m", imagery.resolution_m)
            area = area.model_copy(update={"resolution_m": imagery.resolution_m})
        fetch_area_images(area, out, cache)
