"""Get the imagery of a region, checked against the model that is to map it."""

import logging

from roadseg import storage
from roadseg.artifacts.trained import check_maps_regions, open_trained
from roadseg.data.files.listing import find_images
from roadseg.errors import InputError
from roadseg.prediction.resolution import check_scales, resolutions_of, unknown_resolution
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
    trained = open_trained(model)
    check_maps_regions(trained)
    imagery, models_m = trained.first_model().imagery, resolutions_of(trained, settings.predict)
    if images:
        with find_images(images, problems=[]) as files:
            check_scales(files, models_m, settings.predict)
        as_trained = {"bands": imagery.bands, "infrared": imagery.infrared}
        check_images(images, out, settings.data.model_copy(update=as_trained))
    elif max(imagery.bands) > 3 or imagery.value_ranges:
        raise InputError(f"Areas come as 8-bit RGB, but {model} was trained on other imagery. Give --images.")
    elif None in models_m:
        raise unknown_resolution("An area's imagery")
    else:
        check_scales([], models_m, settings.predict)
        area = settings.area
        if not area.resolution_given and area.resolution_m == AreaSettings().resolution_m:
            log.info("Fetching at the model's resolution, %.2g m", models_m[0])
            area = area.model_copy(update={"resolution_m": models_m[0]})
        fetch_area_images(area, out, cache)
