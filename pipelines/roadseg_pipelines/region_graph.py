"""The prediction-only pipeline: a trained run and imagery in, seamless maps and a road graph out."""

from typing import Any

from kfp import dsl

from roadseg_pipelines import components
from roadseg_pipelines.graphs import pipeline
from roadseg_pipelines.placement import Steps
from roadseg_pipelines.region_components import deliver, fingerprint_region, gather, join, split


@pipeline("roadseg-region", first=fingerprint_region)
def region_pipeline(steps: Steps, form: Any, jobs: Any) -> None:
    """Map the roads of a whole region with a trained run."""
    imagery = steps.add(
        gather, model=form.model, images=form.images, work=form.work, job=jobs["gather"]
    ).output
    parts = steps.add(split, imagery=imagery, shards=form.shards, predict_job=jobs["predict"]).output
    with dsl.ParallelFor(parts, name="parts") as part:
        predicted = steps.add(components.predict, model_uri=form.model, images=imagery, job=part).output
    joined = steps.add(join, shards=dsl.Collected(predicted), imagery=imagery, job=jobs["join"]).output
    steps.add(deliver, predictions=joined, out=form.out, job=jobs["deliver"]).set_caching_options(False)
