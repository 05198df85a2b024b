"""The components. kfp copies each function's text into the pipeline, so each imports all that it uses.

A `job` is a `roadseg.stages.job.Job` as JSON, which the fingerprint components write. The parameters of
`fingerprint` are the pipeline's form.
"""

from typing import NamedTuple

from kfp.dsl import HTML, Artifact, Dataset, Input, Metrics, Model, Output


def fingerprint(
    resolved: Output[Artifact],
    data: str = "",
    labels: str = "",
    classes: str = "",
    additional: str = "",
    test: str = "",
    out: str = "",
    preset: str = "default",
    config: str = "",
    members: str = "",
    loss: str = "",
    threshold: str = "",
    settings: list[str] = [],  # noqa: B006
    gpu_type: str = "",
    gpu_count: str = "",
    spot: bool = False,
    work: str = "",
) -> NamedTuple(  # type: ignore[valid-type]
    "Outputs",
    [
        # The members' jobs. kfp.local can loop only over an output of this name.
        ("Output", list[dict[str, str]]),
        ("check_images", str),
        ("fetch", str),
        ("augment", str),
        ("ensemble", str),
        ("report", str),
        ("assemble", str),
        ("node_selector", dict),
        ("tolerations", list),
        ("gpu_limit", str),
        ("cpus", str),
        ("memory", str),
    ],
):
    """Check the request, and digest the code and data into a job for each step. Never cache it.

    Args:
        data: gs:// or s3:// folder or zip of images/ and groundtruth/. Not needed with area.* settings.
        labels: For data that has no masks: a vector file, a raster, or a CSV of run lengths or boxes.
        classes: A table of exclusive classes, with name and id or color. Empty: roads.
        additional: More pairs, trained on before data.
        test: Images to predict: a file, zip or folder.
        out: Bucket folder for the finished run. Empty: the assemble step's artifact.
        preset: The recipe: default, cpu, paper or demo.
        config: URI of a JSON or YAML settings file, or the JSON itself.
        members: A count, or networks such as u_xception,resnet34. Empty: the preset's.
        loss: dice, cross_entropy, both, focal or dice_focal. Empty: the preset's.
        threshold: A patch is road above this mean probability. Empty: tuned on validation data.
        settings: Any other settings, such as ["train.epochs=50", "predict.tta=d4"].
        gpu_type: A GKE accelerator such as nvidia-l4, or a node's LABEL=VALUE. Empty: any GPU.
        gpu_count: 1 for a GPU a step, or 0 for CPUs. Empty: 1 on GKE or with a gpu_type, else 0.
        spot: Run train and predict on GKE spot nodes.
        work: Bucket folder for checkpoints and fetched tiles. Empty: roadseg-work in the root.
    """
    from roadseg_pipelines.step import begin_run, require_buckets, step

    with step("fingerprint"):
        from roadseg.data.labels.schema import task_of
        from roadseg.stages.fingerprint import fingerprint
        from roadseg_pipelines.form import asks_for_gpu, nodes_for, read_form

        require_buckets(resolved, out=out, work=work)
        fields = {
            "members": members,
            "train.loss": loss,
            "export.threshold": threshold,
            "data.classes": classes,
        }
        chosen = read_form(
            preset, config, fields, settings, asks_for_gpu(gpu_count, gpu_type), task=task_of(data, labels)
        )
        nodes = nodes_for(chosen, gpu_count, gpu_type, spot)
        jobs = fingerprint(chosen, data=data, labels=labels, additional=additional, test=test, out=out)
        as_text = begin_run(chosen, resolved)
        branches = [{name: as_text(job) for name, job in member} for member in jobs.members]
        return (branches, *(as_text(job) for name, job in jobs if name != "members"), *nodes)


def check_images(images: Output[Dataset], test: str = "", job: str = "{}") -> None:
    """Check every test image, so that a bad one fails the run before anything is fetched or trained."""
    from roadseg_pipelines.step import step

    with step("check-images", job, images) as given:
        from roadseg.stages.check_images import check_images

        check_images(test or None, images.path, given.settings.data, given.settings.start_from)


def fetch(
    dataset: Output[Dataset],
    data: str = "",
    labels: str = "",
    additional: str = "",
    work: str = "",
    job: str = "{}",
) -> None:
    """Gather images and labels from files or map services, check them, and write a dataset."""
    from roadseg_pipelines.step import lasting_folder, step

    with step("fetch", job, dataset) as given:
        from roadseg.stages.fetch import fetch

        settings = given.settings
        fetch(
            dataset.path,
            data=data or None,
            labels=labels or None,
            additional=additional or None,
            settings=settings.data,
            area=settings.area,
            start_from=settings.start_from,
            cache=lasting_folder(work, dataset, "fetched") if settings.area.requested else None,
        )


def augment(dataset: Input[Dataset], shards: Output[Dataset], job: str = "{}") -> None:
    """Split a dataset, and write it with its warped variants as shards."""
    from roadseg_pipelines.step import step

    with step("augment", job, shards, inputs=[dataset]) as given:
        from roadseg.stages.augment import augment

        augment(dataset.path, shards.path, given.settings.augment, given.settings.start_from)


def train(shards: Input[Dataset], model: Output[Model], work: str = "", job: str = "{}") -> None:
    """Train one member, going on from its checkpoint in `work` if it has one."""
    from roadseg_pipelines.step import CHECKPOINTS, lasting_folder, step

    with step("train", job, model, inputs=[shards]) as given:
        from roadseg.stages.train import train

        checkpoints = lasting_folder(work, model, CHECKPOINTS)
        settings = given.settings
        train(
            shards.path,
            model.path,
            settings.members[0],
            device=settings.device,
            checkpoints=checkpoints,
            start_from=settings.start_from,
            index=given.member or 0,
        )


def predict(
    images: Input[Dataset],
    predictions: Output[Artifact],
    model: Input[Model] = None,
    model_uri: str = "",
    dataset: Input[Dataset] = None,
    job: str = "{}",
) -> None:
    """Predict with `model`, or with the run or model at `model_uri`. A dataset adds validation maps."""
    from roadseg_pipelines.step import step

    with step("predict", job, predictions, inputs=[images, model, dataset]) as given:
        from roadseg.stages.predict import predict

        predict(
            model.path if model else model_uri,
            images.path,
            predictions.path,
            given.settings.predict,
            dataset=dataset.path if dataset else None,
            device=given.settings.device,
            part=given.part,
        )


def ensemble(
    predictions: Input[list[Artifact]], dataset: Input[Dataset], mean: Output[Artifact], job: str = "{}"
) -> None:
    """Average the members' probabilities, with weights and thresholds fitted on validation data."""
    from roadseg_pipelines.step import step

    with step("ensemble", job, mean, inputs=[*predictions, dataset]) as given:
        from roadseg.stages.ensemble import ensemble

        ensemble(
            [member.path for member in predictions], mean.path, given.settings.ensemble, dataset=dataset.path
        )


def report(
    dataset: Input[Dataset],
    images: Input[Dataset],
    models: Input[list[Model]],
    predictions: Input[list[Artifact]],
    mean: Input[Artifact],
    report: Output[Artifact],
    metrics: Output[Metrics],
    page: Output[HTML],
    job: str = "{}",
) -> None:
    """Score the members and the ensemble on validation data, and write the report."""
    from roadseg_pipelines.step import step

    inputs = [dataset, images, *models, *predictions, mean]
    with step("report", job, report, metrics, page, inputs=inputs) as given:
        import json
        import shutil
        from pathlib import Path

        from roadseg.artifacts.report import METRICS, PAGE
        from roadseg.stages.report import report as write_report

        write_report(
            dataset.path,
            images.path,
            [member.path for member in models],
            [member.path for member in predictions],
            mean.path,
            report.path,
            given.settings.export,
            given.settings.graph,
        )
        # The UI shows the page as a frame's `srcdoc`, where a link to a section would load the UI itself.
        html = Path(report.path, PAGE).read_bytes()
        Path(page.path).write_bytes(html.replace(b"<head>", b'<head><base href="about:srcdoc">', 1))
        shutil.copyfile(Path(report.path, METRICS), metrics.path)
        for name, value in json.loads(Path(metrics.path).read_bytes()).items():
            if isinstance(value, float):
                metrics.log_metric(name, value)


def assemble(
    report: Input[Artifact],
    models: Input[list[Model]],
    predictions: Input[list[Artifact]],
    mean: Input[Artifact],
    run: Output[Artifact],
    dataset: Input[Dataset] = None,
    out: str = "",
    job: str = "{}",
) -> None:
    """Write the RUN folder to `out`, or else as the `run` artifact. Never cache it.

    `dataset` is not read. Kubeflow's launcher can download cached artifacts in a list only if the first
    artifact of some input is cached too, and the dataset is cached whenever any member is.
    """
    from roadseg_pipelines.step import step

    with step("assemble", job, inputs=[report, *models, *predictions, mean]) as given:
        from roadseg.stages.assemble import assemble

        assemble(
            report.path,
            [member.path for member in models],
            [member.path for member in predictions],
            mean.path,
            given.settings,
            out or run.path,
        )
        run.metadata["location"] = out or run.uri
