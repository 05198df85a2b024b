"""The first step of a pipeline, never cached: it checks the request and gives every later step its job."""

from pathlib import Path

from pydantic import BaseModel

from roadseg import storage
from roadseg.artifacts.manifest import MANIFEST, kind_of
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.publishing import check_destination
from roadseg.artifacts.region import RegionManifest
from roadseg.artifacts.run import RunManifest
from roadseg.errors import InputError
from roadseg.fingerprints.job import Job
from roadseg.settings.run import Settings
from roadseg.submissions.table import read_table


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
    _check_out(out, RunManifest.KIND, data, labels, additional, test)
    if (count := len(settings.ensemble.weights)) not in (0, len(settings.members)):
        raise InputError(
            f"ensemble.weights has {count} values for {len(settings.members)} members. Give one each."
        )
    if settings.export.sample_submission:
        read_table(settings.export.sample_submission)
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
    _check_out(out, RegionManifest.KIND, images)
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


def _check_out(out: str, kind: str, *inputs: str) -> None:
    """Refuse now what the last step would refuse hours later."""
    if out:
        check_apart(out, *inputs)
        check_destination(out, kind)


def check_apart(out: str, *inputs: str) -> None:
    for uri in filter(None, inputs):
        if _resolved(out).is_relative_to(_resolved(uri)):
            raise InputError(f"{out} lies in {uri}, so results would be read as input. Choose another --out.")


def _resolved(uri: str) -> Path:
    return Path(uri) if storage.is_remote(uri) else Path(uri).resolve()
