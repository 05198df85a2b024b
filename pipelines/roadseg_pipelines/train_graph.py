"""The training pipeline: imagery in, a RUN folder out. Clusters and local runs share this graph."""

from typing import Any

from kfp import dsl

from roadseg_pipelines import components
from roadseg_pipelines.graphs import pipeline
from roadseg_pipelines.placement import Steps


@pipeline("roadseg", first=components.fingerprint)
def train_pipeline(steps: Steps, form: Any, jobs: Any) -> None:
    """Train an ensemble on aerial imagery, and map the roads in test images."""
    checked = steps.add(components.check_images, test=form.test, job=jobs["check_images"])
    images = checked.output
    sources = {"data": form.data, "labels": form.labels, "additional": form.additional}
    dataset = steps.add(components.fetch, **sources, work=form.work, job=jobs["fetch"]).after(checked).output
    shards = steps.add(components.augment, dataset=dataset, job=jobs["augment"]).output

    # kfp.local replaces any step's output parameter that enters a loop with the loop's item,
    # so all that a branch needs from the fingerprint travels in that item.
    with dsl.ParallelFor(jobs["Output"], name="members") as member:
        model = steps.add(components.train, shards=shards, work=form.work, job=member.train).output
        predicted = steps.add(
            components.predict, model=model, images=images, dataset=dataset, job=member.predict
        ).output

    def members() -> dict[str, Any]:
        """Make new Collected objects for each step, as kfp's compiler modifies those that it meets."""
        return {"models": dsl.Collected(model), "predictions": dsl.Collected(predicted)}

    mean = steps.add(
        components.ensemble, predictions=dsl.Collected(predicted), dataset=dataset, job=jobs["ensemble"]
    ).output
    report = steps.add(
        components.report, **members(), dataset=dataset, images=images, mean=mean, job=jobs["report"]
    ).outputs["report"]
    steps.add(
        components.assemble,
        **members(),
        report=report,
        mean=mean,
        dataset=dataset,
        out=form.out,
        job=jobs["assemble"],
    ).set_caching_options(False)
