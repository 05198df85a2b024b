"""The prediction-only pipeline: a trained run and imagery in, seamless maps and a road graph out."""

from typing import Any

from kfp import dsl

from roadseg_pipelines import components, region_components
from roadseg_pipelines.placement import Cluster, Steps


def region_pipeline(cluster: Cluster | None) -> Any:
    default_gpu_count = cluster.gpu_count if cluster else "0"

    @dsl.pipeline(name="roadseg-region")
    def pipeline(
        model: str = "",
        images: str = "",
        out: str = "",
        shards: int = 4,
        config: str = "",
        settings: list[str] = [],  # noqa: B006
        gpu_type: str = "",
        gpu_count: str = default_gpu_count,
        spot: bool = False,
        work: str = "",
    ) -> None:
        """Map the roads of a whole region with a trained run.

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
        steps = Steps(cluster)
        jobs = steps.first(
            region_components.fingerprint_region,
            model=model,
            images=images,
            out=out,
            config=config,
            settings=settings,
            gpu_type=gpu_type,
            gpu_count=gpu_count,
            spot=spot,
        ).outputs
        imagery = steps.add(
            region_components.gather, model=model, images=images, work=work, job=jobs["gather"]
        ).output
        parts = steps.add(
            region_components.split, imagery=imagery, shards=shards, predict_job=jobs["predict"]
        )
        with dsl.ParallelFor(parts.output, name="parts") as part:
            predicted = steps.add(components.predict, model_uri=model, images=imagery, job=part).output
        joined = steps.add(
            region_components.join, shards=dsl.Collected(predicted), imagery=imagery, job=jobs["join"]
        ).output
        delivered = steps.add(region_components.deliver, predictions=joined, out=out, job=jobs["deliver"])
        delivered.set_caching_options(False)

    return pipeline
