"""The components that the region pipeline needs besides `predict`. See components.py for their form."""

from typing import NamedTuple

from kfp.dsl import Artifact, Dataset, Input, Output


def fingerprint_region(
    resolved: Output[Artifact],
    model: str = "",
    images: str = "",
    out: str = "",
    shards: int = 4,
    config: str = "",
    settings: list[str] = [],  # noqa: B006
    gpu_type: str = "",
    gpu_count: str = "",
    spot: bool = False,
    work: str = "",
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
    """Check the request, and digest the code, model and imagery into a job for each step. Never cache it.

    Args:
        model: Bucket folder of a finished run, or of one model.
        images: A GeoTIFF, mosaic, zip or folder. May be empty if area.* names a place.
        out: Bucket folder for the maps and the road graph. Empty: the deliver step's artifact.
        shards: The most predict steps to run side by side.
        config: URI of a JSON or YAML settings file, or the JSON itself.
        settings: Any other settings, such as ["area.bbox=-71.1,42.3,-71.0,42.4"].
        gpu_type: A GKE accelerator such as nvidia-l4, or a node's LABEL=VALUE. Empty: any GPU.
        gpu_count: 1 for a GPU a step, or 0 for CPUs. Empty: 1 on GKE or with a gpu_type, else 0.
        spot: Run predict on GKE spot nodes.
        work: Bucket folder for fetched tiles. Empty: roadseg-work in the root.
    """
    from roadseg_pipelines.step import begin_run, require_buckets, step

    with step("fingerprint-region"):
        from roadseg.stages.fingerprint_region import fingerprint_region
        from roadseg.stages.split import check_count
        from roadseg_pipelines.form import asks_for_gpu, nodes_for, settings_for

        require_buckets(resolved, out=out, work=work)
        check_count(shards)
        chosen = settings_for(model, config, settings, asks_for_gpu(gpu_count, gpu_type))
        nodes = nodes_for(chosen, gpu_count, gpu_type, spot)
        jobs = fingerprint_region(chosen, model=model, images=images, out=out)
        as_text = begin_run(chosen, resolved)
        return (*(as_text(job) for _, job in jobs), *nodes)


def gather(model: str, imagery: Output[Dataset], images: str = "", work: str = "", job: str = "{}") -> None:
    """Check the images against the model, or fetch the area that the settings name."""
    from roadseg_pipelines.step import lasting_folder, step

    with step("gather", job, imagery) as given:
        from roadseg.stages.gather import gather

        cache = lasting_folder(work, imagery, "fetched") if given.settings.area.requested else None
        gather(model, images or None, imagery.path, given.settings, cache)


def split(imagery: Input[Dataset], shards: int, predict_job: str = "{}") -> list[str]:
    """Make a job for `predict` of each shard. Small imagery gets fewer shards than were asked for."""
    from roadseg_pipelines.step import step

    with step("split", inputs=[imagery]):
        from roadseg.stages.job import Job
        from roadseg.stages.split import split

        whole, count = Job.model_validate_json(predict_job), split(imagery.path, shards)
        return [whole.model_copy(update={"part": (index, count)}).model_dump_json() for index in range(count)]


def join(
    shards: Input[list[Artifact]],
    predictions: Output[Artifact],
    imagery: Input[Dataset] = None,
    job: str = "{}",
) -> None:
    """Join the shards' predictions into whole maps. `imagery` is not read: see `assemble`'s `dataset`."""
    from roadseg_pipelines.step import step

    with step("join", job, predictions, inputs=shards) as given:
        from roadseg.stages.join import join

        join([shard.path for shard in shards], predictions.path, given.settings.ensemble)


def deliver(predictions: Input[Artifact], region: Output[Artifact], out: str = "", job: str = "{}") -> None:
    """Trace the roads, and write them with the maps to `out`, or else as `region`. Never cache it."""
    from roadseg_pipelines.step import step

    with step("deliver", job, inputs=[predictions]) as given:
        from roadseg.stages.deliver import deliver

        deliver(predictions.path, out or region.path, given.settings.export, given.settings.graph)
        region.metadata["location"] = out or region.uri
