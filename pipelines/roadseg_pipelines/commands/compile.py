"""The command that writes a pipeline as YAML."""

from typing import Annotated, Any

import typer

app = typer.Typer()


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@app.command("compile")
def compile_yaml(
    out: Annotated[str, _option("FILE", "The YAML file to write.")],
    image: Annotated[str | None, _option("REF", "Image of the CPU steps, best pinned by digest.")] = None,
    gpu_image: Annotated[
        str | None, _option("REF", "Image of train and predict. Defaults to --image.")
    ] = None,
    pipeline: Annotated[str, _option("NAME", "train or region.")] = "train",
    components: Annotated[str | None, _option("DIR", "Also write each component's own YAML here.")] = None,
    cpus: Annotated[str | None, _option("N", "CPUs that train and predict request.")] = None,
    memory: Annotated[str | None, _option("SIZE", "Memory that they request, such as 24Gi.")] = None,
    step_cpus: Annotated[str | None, _option("N", "CPUs that each other step requests.")] = None,
    step_memory: Annotated[str | None, _option("SIZE", "Memory that each other step requests.")] = None,
    pull_secret: Annotated[
        list[str] | None, _option("NAME", "Secret that lets nodes pull the images. May be repeated.")
    ] = None,
    gpu_count: Annotated[str | None, _option("N", "The form's default: 1 for GPUs, or 0 for CPUs.")] = None,
    retry_preempted: Annotated[
        bool, typer.Option("--retry-preempted", help="For spot nodes. Needs Kubeflow Pipelines 2.18.")
    ] = False,
) -> None:
    """Write a pipeline as YAML, to upload to Kubeflow Pipelines."""
    from roadseg_pipelines.compiling import compile_components, compile_pipeline
    from roadseg_pipelines.placement import Cluster

    given: dict[str, Any] = {
        "image": image,
        "gpu_image": gpu_image or image,
        "gpu_step_cpus": cpus,
        "gpu_step_memory": memory,
        "step_cpus": step_cpus,
        "step_memory": step_memory,
        "pull_secrets": tuple(pull_secret or ()),
        "gpu_count": gpu_count,
        "retry_preempted": retry_preempted,
    }
    cluster = Cluster(**{name: value for name, value in given.items() if value})
    compile_pipeline(out, name=pipeline, cluster=cluster)
    typer.echo(out)
    if components:
        compile_components(components, cluster=cluster)
        typer.echo(components)
