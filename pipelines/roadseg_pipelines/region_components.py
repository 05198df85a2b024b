"""The components that the region pipeline needs besides `predict`. See components.py for their form."""

from typing import NamedTuple

from kfp.dsl import Artifact, Dataset, Input, Output


def fingerprint_region(
    resolved: Output[Artifact],
    model: str,
    images: str = "",
    out: str = "",
    config: str = "",
    settings: list[str] = [],  # noqa: B006
    gpu_type: str = "",
    gpu_count: str = "0",
    spot: bool = False,
) -> NamedTuple(  # type: ignore[valid-type]
    "Outputs",
    [
        ("gather", str),
        ("predict", str),
        ("join", str),
        ("deliver", str),
        ("node_selector", dict),
        ("tolerations", list),
        ("gpu_limit", str),
        ("cpus", str),
        ("memory", str),
    ],
):
    """Check the request, and digest the code, model and imagery into a job for each step. Never cache it."""
    from roadseg_pipelines.step import begin_run, step

    with step("fingerprint"):
        from roadseg.stages.fingerprint import fingerprint_region
        from roadseg_pipelines.form import asks_for_gpu, nodes_for, settings_for

        chosen = settings_for(model, config, settings, asks_for_gpu(gpu_count, gpu_type))
        nodes = nodes_for(chosen, gpu_count, gpu_type, spot)
        jobs = fingerprint_region(chosen, model=model, images=images, out=out)
        as_text = begin_run(chosen, resolved)
        return (*(as_text(job) for _, job in jobs), *nodes)


def gather(model: str, imagery: Output[Dataset], images: str = "", work: str = "", job: str = "{}") -> None:
    """Check the images against the model, or fetch the area that the settings name."""
    from roadseg_pipelines.step import lasting_folder, step

    with step("gather", job, imagery) as given:
        from roadseg.stages.region import gather

        cache = lasting_folder(work, imagery, "fetched") if given.settings.area.requested else None
        gather(model, images or None, imagery.path, given.settings, cache)


def split(imagery: Input[Dataset], shards: int, predict_job: str = "{}") -> list[str]:
    """Make a job for `predict` of each shard. Small imagery gets fewer shards than were asked for."""
    from roadseg_pipelines.step import step

    with step("split", inputs=[imagery]):
        from roadseg.fingerprints.job import Job
        from roadseg.stages.region import plan_shards

        whole, indices = Job.model_validate_json(predict_job), plan_shards(imagery.path, shards)
        return [
            whole.model_copy(update={"part": (index, len(indices))}).model_dump_json() for index in indices
        ]


def join(
    shards: Input[list[Artifact]],
    predictions: Output[Artifact],
    imagery: Input[Dataset] = None,
    job: str = "{}",
) -> None:
    """Join the shards' predictions into whole maps. `imagery` is here as `dataset` is in `export`."""
    from roadseg_pipelines.step import step

    with step("join", job, predictions, inputs=shards) as given:
        from roadseg.stages.region import join

        join([shard.path for shard in shards], predictions.path, given.settings.ensemble)


def deliver(predictions: Input[Artifact], region: Output[Artifact], out: str = "", job: str = "{}") -> None:
    """Trace the roads, and write them with the maps to `out`, or else as `region`. Never cache it."""
    from roadseg_pipelines.step import step

    with step("deliver", job, inputs=[predictions]) as given:
        from roadseg.stages.deliver import deliver

        deliver(predictions.path, out or region.path, given.settings.export, given.settings.graph)
        region.metadata["location"] = out or region.uri
