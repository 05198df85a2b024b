"""Commands that talk to a Kubeflow Pipelines server."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from roadseg_pipelines.commands.options import (
    Assignments,
    Config,
    ImageResolution,
    ModelResolution,
    Out,
    StartFrom,
    settings_from,
    with_inputs,
    with_resolutions,
)

if TYPE_CHECKING:
    import kfp

    from roadseg.settings.scopes import Scope

app = typer.Typer()


def _text(metavar: str, words: str, envvar: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=words, envvar=envvar)


Host = Annotated[str, _text("URL", "The Kubeflow Pipelines endpoint.", "KF_PIPELINES_ENDPOINT")]
Token = Annotated[
    str | None, _text("TEXT", "Bearer token. The variable hides it from ps.", "KF_PIPELINES_TOKEN")
]
TokenFile = Annotated[str | None, _text("FILE", "A file with the token, read before each request.")]
Namespace = Annotated[str | None, _text("NAME", "Your profile, on a multi-user Kubeflow.")]
Wait = Annotated[bool, typer.Option("--wait", help="Follow the steps until the run ends.")]
RunId = Annotated[str, typer.Argument(help="As printed by submit, or shown in the UI.")]


def _connect(host: str, token: str | None, token_file: str | None, namespace: str | None) -> "kfp.Client":
    from roadseg_pipelines.cluster.connection import connect

    return connect(host, token=token, token_file=token_file, namespace=namespace)


def _check_settings(scope: "Scope", preset: str, config: str | None, assignments: list[str]) -> None:
    """Refuse settings that suit no task. The files that show the task may be open only to the pods."""
    from roadseg.errors import InputError
    from roadseg.settings.tasks import LABELS_OF

    refusals = []
    for task in (None, *LABELS_OF):
        try:
            settings_from(scope, preset, config, assignments, task)
        except InputError as error:
            refusals.append(error)
        else:
            return
    raise refusals[0]


def _report(client: "kfp.Client", run_id: str, wait: bool, *, table: bool = False) -> None:
    from roadseg.errors import RoadsegError
    from roadseg_pipelines.cluster import runs

    found = runs.wait(client, run_id) if wait else runs.status(client, run_id)
    if table:
        typer.echo("\n".join([f"Run {run_id}: {found.state}", *found.lines()]))
    if found.state == "FAILED":
        where = f" in {', '.join(found.failed_steps)}" if found.failed_steps else ""
        causes = "".join(f"{cause}\n" for cause in found.causes)
        raise RoadsegError(
            f"Run {run_id} failed{where}.\n{causes}Its logs are at {found.url}\n"
            f"`roadseg retry {run_id}` reruns what failed and keeps what succeeded."
        )
    if found.ended and found.state != "SUCCEEDED":
        raise RoadsegError(f"Run {run_id} was {found.state.lower()}. See {found.url}")


@app.command()
def submit(
    host: Host,
    data: Annotated[str | None, _text("URI", "Training pairs: a folder or zip in a bucket.")] = None,
    labels: Annotated[str | None, _text("URI", "Vectors, a raster or a CSV, if data has no masks.")] = None,
    classes: Annotated[str | None, _text("URI", "A table of exclusive classes.")] = None,
    additional: Annotated[str | None, _text("URI", "More pairs, trained on first.")] = None,
    test: Annotated[str | None, _text("URI", "Images to predict after training.")] = None,
    out: Annotated[str | None, _text("URI", "Bucket folder for the results. `download` needs it.")] = None,
    preset: Annotated[str | None, _text("NAME", "Recipe: default, cpu, paper or demo.")] = None,
    config: Config = None,
    assignments: Assignments = None,
    start_from: StartFrom = None,
    model: Annotated[
        str | None, _text("URI", "Map a region with this RUN or model, and train nothing.")
    ] = None,
    images: Annotated[str | None, _text("URI", "With --model: the region's imagery.")] = None,
    shards: Annotated[int | None, _text("N", "With --model: the number of parallel steps.")] = None,
    model_resolution: ModelResolution = None,
    image_resolution: ImageResolution = None,
    gpu_type: Annotated[str | None, _text("NAME", "GKE accelerator, or a node's LABEL=VALUE.")] = None,
    gpu_count: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="1 for a GPU a step; 0 for CPUs.")
    ] = None,
    spot: Annotated[bool, typer.Option("--spot", help="Run the GPU steps on spot nodes.")] = False,
    work: Annotated[str | None, _text("URI", "Bucket folder for checkpoints and fetched tiles.")] = None,
    package: Annotated[
        str | None, _text("FILE", "A compiled pipeline. Or give --image to compile one.")
    ] = None,
    image: Annotated[str | None, _text("REF", "Container image of the CPU steps.")] = None,
    gpu_image: Annotated[str | None, _text("REF", "Container image of train and predict.")] = None,
    experiment: Annotated[str, _text("NAME", "Created if it is new.")] = "roadseg",
    name: Annotated[str | None, _text("TEXT", "The run's name in the UI.")] = None,
    service_account: Annotated[str | None, _text("NAME", "Kubernetes account of the steps.")] = None,
    pipeline_root: Annotated[str | None, _text("URI", "Where the steps' artifacts go.")] = None,
    wait: Wait = False,
    token: Token = None,
    token_file: TokenFile = None,
    namespace: Namespace = None,
) -> None:
    """Start a run on a cluster, and print its id."""
    from roadseg.settings.scopes import REGION, RUN
    from roadseg_pipelines.cluster import runs
    from roadseg_pipelines.cluster.package import config_parameter, package_file
    from roadseg_pipelines.form import asks_for_gpu

    # A bad setting fails here, before any pod starts.
    assignments = with_inputs(
        with_resolutions(assignments, model_resolution, image_resolution), None, start_from
    )
    _check_settings(REGION if model else RUN, preset or "default", config, with_inputs(assignments, classes))
    if gpu_count is not None:
        asks_for_gpu(str(gpu_count), "")
    given = {
        "data": data,
        "labels": labels,
        "classes": classes,
        "additional": additional,
        "test": test,
        "out": out,
        "preset": preset,
        "config": config and config_parameter(config),
        "settings": assignments or None,
        "model": model,
        "images": images,
        "shards": shards,
        "gpu_type": gpu_type,
        "gpu_count": None if gpu_count is None else str(gpu_count),
        "spot": spot or None,
        "work": work,
    }
    client = _connect(host, token, token_file, namespace)
    with package_file(package, "region" if model else "train", image, gpu_image) as compiled:
        run_id = runs.submit(
            client,
            compiled,
            {key: value for key, value in given.items() if value is not None},
            experiment=experiment,
            name=name,
            service_account=service_account,
            pipeline_root=pipeline_root,
        )
    typer.echo(run_id)
    if wait:
        _report(client, run_id, wait)


@app.command()
def status(
    run_id: RunId,
    host: Host,
    wait: Wait = False,
    token: Token = None,
    token_file: TokenFile = None,
    namespace: Namespace = None,
) -> None:
    """Show a cluster run's steps. Exits with 1 if the run failed."""
    _report(_connect(host, token, token_file, namespace), run_id, wait, table=True)


@app.command()
def retry(
    run_id: RunId,
    host: Host,
    wait: Wait = False,
    token: Token = None,
    token_file: TokenFile = None,
    namespace: Namespace = None,
) -> None:
    """Rerun a cluster run's failed steps, keeping those that succeeded."""
    from roadseg_pipelines.cluster import runs

    client = _connect(host, token, token_file, namespace)
    runs.retry(client, run_id)
    if wait:
        _report(client, run_id, wait)


@app.command()
def download(
    run_id: RunId,
    host: Host,
    out: Out,
    token: Token = None,
    token_file: TokenFile = None,
    namespace: Namespace = None,
) -> None:
    """Copy a finished cluster run's results from its bucket."""
    from roadseg_pipelines.cluster import runs

    runs.download(_connect(host, token, token_file, namespace), run_id, out)
    typer.echo(out)
