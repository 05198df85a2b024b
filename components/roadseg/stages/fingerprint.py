"""The training pipeline's first step, never cached: check the request and give each later step its job."""

from pydantic import BaseModel

from roadseg.artifacts.destination import check_apart, check_destination, check_inputs_survive
from roadseg.artifacts.report import METRICS, PAGE, PDF
from roadseg.artifacts.run import CONFIG, MEMBERS, PREDICTIONS, RunManifest
from roadseg.artifacts.run_config import check_named_files_survive, kept_config
from roadseg.artifacts.schema import LabelSchema
from roadseg.data.inheritance import earlier_models, inherited_settings
from roadseg.data.labels.schema import declared_schema
from roadseg.errors import InputError
from roadseg.prediction.ensemble.shares import as_shares
from roadseg.settings.run import Settings
from roadseg.settings.tasks import LABELS_OF
from roadseg.stages.job import Job
from roadseg.stages.run_scale import check_run_scale
from roadseg.tasks.exporters import exporter_for
from roadseg.tasks.table import task_for


class MemberJobs(BaseModel):
    train: Job
    predict: Job


class RunJobs(BaseModel):
    check_images: Job
    fetch: Job
    augment: Job
    members: tuple[MemberJobs, ...]
    ensemble: Job
    report: Job
    assemble: Job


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
    as_shares(settings.ensemble.weights, len(settings.members))  # Refuses the wrong number of weights.
    schema = _schema_for(settings, data, labels)
    exporter_for(schema).check_run_files(schema, settings.export, test)
    named = [settings.data.labelled_area, settings.data.classes, *settings.area.files.values()]
    training_files = [data, labels, additional, *named]
    earlier = list(earlier_models(settings.start_from))
    jobs = RunJobs(
        check_images=Job.of("check_images", settings, "data", "start_from", sources=[test, *earlier]),
        fetch=Job.of("fetch", settings, "data", "area", "start_from", sources=[*training_files, *earlier]),
        augment=Job.of("augment", settings, "augment", "start_from", sources=earlier),
        members=tuple(_member_jobs(settings, index, earlier) for index in range(len(settings.members))),
        ensemble=Job.of("ensemble", settings, "ensemble"),
        report=Job.of("report", settings, "export", "graph", sources=[settings.export.empty_ids]),
        assemble=Job.of("assemble", settings, *Settings.model_fields),
    )
    if task_for(schema).predicts == "maps":  # After the jobs, which refuse paths that do not exist.
        check_run_scale(
            settings.model_copy(update={"data": inherited_settings(settings.data, settings.start_from)}),
            data,
            labels,
            test,
        )
    return jobs


def _schema_for(settings: Settings, data: str, labels: str) -> LabelSchema:
    schema = declared_schema(settings.data, data, labels)
    if schema.kind != settings.task:
        fix = (
            f'load_settings(..., task="{schema.kind}")' if schema.kind != "roads" else "--classes or --labels"
        )
        raise InputError(
            f"The settings are for {LABELS_OF[settings.task]}, but the labels are "
            f"{LABELS_OF[schema.kind]}. Give {fix}."
        )
    return schema


def _member_jobs(settings: Settings, index: int, earlier: list[str]) -> MemberJobs:
    member = settings.members[index]
    alone = settings.model_copy(update={"members": (member,)})
    # `augment` holds the number of folds, against which the member's own fold is validated.
    train = Job.of(
        "train",
        alone,
        "members",
        "augment",
        "device",
        "start_from",
        sources=[member.model or member.weights_file, *earlier],
    )
    predict = Job.of("predict", settings, "predict", "device")
    numbered = {"member": index}
    return MemberJobs(train=train.model_copy(update=numbered), predict=predict.model_copy(update=numbered))


def check_run_out(out: str, settings: Settings, *inputs: str) -> None:
    """Refuse now what the last step would refuse hours later."""
    check_apart(out, *inputs)
    check_inputs_survive(out, *earlier_models(settings.start_from))
    check_named_files_survive(out, settings)
    names = (
        *exporter_for(LabelSchema(kind=settings.task, classes=())).run_files,
        CONFIG,
        METRICS,
        PAGE,
        PDF,
        PREDICTIONS,
        MEMBERS,
    )
    check_destination(out, RunManifest.KIND, names=names, spared=kept_config(out, settings))
