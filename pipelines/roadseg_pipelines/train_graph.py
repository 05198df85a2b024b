"""The training pipeline: imagery in, a RUN folder out. Clusters and local runs share this graph."""

from typing import Any

from kfp import dsl

from roadseg_pipelines import components
from roadseg_pipelines.placement import Cluster, Steps


def train_pipeline(cluster: Cluster | None) -> Any:
    default_gpu_count = cluster.gpu_count if cluster else "0"

    @dsl.pipeline(name="roadseg")
    def pipeline(
        data: str = "",
        labels: str = "",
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
        gpu_count: str = default_gpu_count,
        spot: bool = False,
        work: str = "",
    ) -> None:
        """Train an ensemble on aerial imagery, and map the roads in test images.

        Args:
            data: gs:// or s3:// folder or zip of images/ and groundtruth/. Not needed with area.* settings.
            labels: A vector or raster file of roads, for data that has no masks.
            additional: More pairs, trained on before data.
            test: Images to predict: a file, zip or folder.
            out: Bucket folder for the finished run. Empty: the export step's artifact.
            preset: The recipe: default, cpu, paper or demo.
            config: URI of a JSON or YAML settings file, or the JSON itself.
            members: A count, or networks such as u_xception,resnet34. Empty: the preset's.
            loss: dice, cross_entropy or both. Empty: the preset's.
            threshold: A patch is road above this mean probability. Empty: tuned on validation data.
            settings: Any other settings, such as ["train.epochs=50", "predict.tta=d4"].
            gpu_type: A GKE accelerator such as nvidia-l4, or a node's LABEL=VALUE. Empty: any GPU.
            gpu_count: 1 for a GPU a step, or 0 for CPUs. Empty: 1 on GKE or with a gpu_type, else 0.
            spot: Run train and predict on GKE spot nodes.
            work: Bucket folder for checkpoints and fetched tiles. Empty: roadseg-work in the root.
        """
        steps = Steps(cluster)
        jobs = steps.first(
            components.fingerprint,
            data=data,
            labels=labels,
            additional=additional,
            test=test,
            out=out,
            preset=preset,
            config=config,
            members=members,
            loss=loss,
            threshold=threshold,
            settings=settings,
            gpu_type=gpu_type,
            gpu_count=gpu_count,
            spot=spot,
        ).outputs
        checked = steps.add(components.check_images, test=test, job=jobs["check_images"])
        images = checked.output
        fetched = steps.add(
            components.fetch, data=data, labels=labels, additional=additional, work=work, job=jobs["fetch"]
        )
        dataset = fetched.after(checked).output
        shards = steps.add(components.augment, dataset=dataset, job=jobs["augment"]).output

        # kfp.local replaces any step's output parameter that enters a loop with the loop's item,
        # so all that a branch needs from the fingerprint travels in that item.
        with dsl.ParallelFor(jobs["Output"], name="members") as member:
            model = steps.add(components.train, shards=shards, work=work, job=member.train).output
            predicted = steps.add(
                components.predict, model=model, images=images, dataset=dataset, job=member.predict
            ).output

        # The compiler changes each Collected that it meets, so none can be used twice.
        mean = steps.add(
            components.ensemble, predictions=dsl.Collected(predicted), dataset=dataset, job=jobs["ensemble"]
        ).output
        scored = steps.add(
            components.evaluate,
            dataset=dataset,
            images=images,
            models=dsl.Collected(model),
            predictions=dsl.Collected(predicted),
            mean=mean,
            job=jobs["evaluate"],
        )
        exported = steps.add(
            components.export,
            report=scored.outputs["report"],
            models=dsl.Collected(model),
            predictions=dsl.Collected(predicted),
            mean=mean,
            dataset=dataset,
            out=out,
            job=jobs["export"],
        )
        exported.set_caching_options(False)

    return pipeline
