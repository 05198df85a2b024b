"""The first step of a pipeline, never cached: it checks the request and gives every later step its job."""

from pydantic import BaseModel

from roadseg import storage
from roadseg.artifacts.destination import check_apart, check_destination
from roadseg.artifacts.manifest import MANIFEST, kind_of
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.region import GEOJSON, GEOPACKAGE, RegionManifest
from roadseg.artifacts.report import METRICS, PAGE, PDF
from roadseg.artifacts.run import CONFIG, MEMBERS, PREDICTIONS, SUBMISSION, RunManifest
from roadseg.artifacts.run_config import kept_config
from roadseg.errors import InputError
from roadseg.fingerprints.job import Job
from roadseg.settings.run import Settings


class MemberJobs(BaseModel):
    train: Job
    predict: Job


class RunJobs(BaseModel):
    check_images: Job
    fetch: Job
    augment: Job
    members: tuple[MemberJobs, ...]
    ensemble: Job
    evaluate: Job
    export: Job


class RegionJobs(BaseModel):
    gather: Job
    predict: Job
    join: Job
    deliver: Job


def fingerprint(
    settings: Settings,
    *,
    data: str = "",
    labels: str = "",
    additional: str = "",
    test: str = "",
    out: str = "",
) -> RunJobs:
    if not data and not settings.area.requested:
        raise InputError(
            "There is no training data. Give --data, or a place in area.bbox, area.polygons or area.cities."
        )
    if out:
        check_run_out(out, settings, data, labels, additional, test)
    if (count := len(settings.ensemble.weights)) not in (0, len(settings.members)):
        raise InputError(
            f"ensemble.weights has {count} values for {len(settings.members)} members. Give one each."
        )
    if settings.export.sample_submission:
        from roadseg.submissions.sample import check_sample  # It loads the image readers.

        check_sample(settings.export.sample_submission, test)
    training_files = [data, labels, additional, *settings.area.files.values()]
    return RunJobs(
        check_images=Job.of("fetch", settings, "data", sources=[test]),
        fetch=Job.of("fetch", settings, "data", "area", sources=training_files),
        augment=Job.of("augment", settings, "augment"),
        members=tuple(_member_jobs(settings, index) for index in range(len(settings.members))),
        ensemble=Job.of("ensemble", settings, "ensemble"),
        evaluate=Job.of("report", settings, "export", "graph"),
        export=Job.of("assemble", settings, *Settings.model_fields),
    )


def fingerprint_region(settings: Settings, *, model: str, images: str = "", out: str = "") -> RegionJobs:
    if out:
        check_region_out(out, images)
    model_files = _model_files(model)
    imagery = [images, *settings.area.files.values()]
    return RegionJobs(
        gather=Job.of("region", settings, "data", "area", sources=[*model_files, *imagery]),
        predict=Job.of("predict", settings, "predict", "device", sources=model_files),
        join=Job.of("region", settings, "ensemble"),
        deliver=Job.of("deliver", settings, "export", "graph"),
    )


def _member_jobs(settings: Settings, index: int) -> MemberJobs:
    member = settings.members[index]
    alone = settings.model_copy(update={"members": (member,)})
    weights = None if member.weights in ("imagenet", "none") else member.weights
    # `augment` holds the number of folds, against which the member's own fold is validated.
    train = Job.of("train", alone, "members", "augment", "device", sources=[member.model or weights])
    predict = Job.of("predict", settings, "predict", "device")
    numbered = {"member": index}
    return MemberJobs(train=train.model_copy(update=numbered), predict=predict.model_copy(update=numbered))


def _model_files(model: str) -> list[str]:
    """Of a RUN, only what predicting reads: its report and cache may change freely."""
    kind = kind_of(model) if model else None
    if kind == ModelManifest.KIND:
        return [model]
    if kind == RunManifest.KIND:
        return [storage.join(model, name) for name in (MANIFEST, *RunManifest.read(model).members)]
    raise InputError(
        f"'{model}' is neither a finished run nor a model. Give the --out folder of `roadseg run`."
    )


def check_run_out(out: str, settings: Settings, *inputs: str) -> None:
    """Refuse now what the last step would refuse hours later."""
    check_apart(out, *inputs)
    names = (SUBMISSION, CONFIG, METRICS, PAGE, PDF, PREDICTIONS, MEMBERS)
    check_destination(out, RunManifest.KIND, names=names, spared=kept_config(out, settings))


def check_region_out(out: str, *inputs: str) -> None:
    check_apart(out, *inputs)
    check_destination(out, RegionManifest.KIND, names=(PREDICTIONS, GEOJSON, GEOPACKAGE))
