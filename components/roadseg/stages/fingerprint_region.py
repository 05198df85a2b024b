"""The region pipeline's first step, never cached: check the request and give each later step its job."""

from pydantic import BaseModel

from roadseg.artifacts.destination import check_apart, check_destination
from roadseg.artifacts.region import RegionManifest
from roadseg.artifacts.run import PREDICTIONS
from roadseg.artifacts.trained import check_maps_regions, open_trained
from roadseg.classes.decided import class_number
from roadseg.prediction.bands import check_bands
from roadseg.settings.run import Settings
from roadseg.stages.job import Job
from roadseg.tasks.exporters import exporter_for


class RegionJobs(BaseModel):
    gather: Job
    predict: Job
    join: Job
    deliver: Job


def fingerprint_region(settings: Settings, *, model: str, images: str = "", out: str = "") -> RegionJobs:
    if out:
        check_region_out(out, model, images)
    trained = open_trained(model)
    check_maps_regions(trained)
    if settings.export.road_class:
        class_number(trained.first_model().labels, settings.export.road_class)
    check_bands(trained, settings.data)
    model_files = trained.sources
    imagery = [images, *settings.area.files.values()]
    gather = Job.of("gather", settings, "data", "area", sources=[*model_files, *imagery])
    # Gather reads only these of predict's settings, and a change to the others must not fetch again.
    sizes = settings.predict.model_dump(include={"model_resolution_m", "image_resolution_m"})
    return RegionJobs(
        gather=gather.model_copy(update={"sections": gather.sections | {"predict": sizes}}),
        predict=Job.of("predict", settings, "predict", "device", sources=model_files),
        join=Job.of("join", settings, "ensemble"),
        deliver=Job.of("deliver", settings, "export", "graph"),
    )


def check_region_out(out: str, model: str, images: str) -> None:
    check_apart(out, images)
    check_maps_regions(open_trained(model))
    exporter = exporter_for(open_trained(model).first_model().labels)
    check_destination(out, RegionManifest.KIND, names=(PREDICTIONS, *exporter.region_files))
