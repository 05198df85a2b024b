"""Write the pipelines and their components as YAML, for a Kubeflow Pipelines backend."""

import inspect
from collections.abc import Callable
from typing import Any

from kfp.compiler import Compiler

from roadseg import storage
from roadseg.artifacts.publishing import new_file
from roadseg.errors import InputError
from roadseg_pipelines import components, region_components
from roadseg_pipelines.placement import DEFAULT_CLUSTER, Cluster, component
from roadseg_pipelines.region_graph import region_pipeline
from roadseg_pipelines.train_graph import train_pipeline

PIPELINES: dict[str, Callable[[Cluster | None], Any]] = {"train": train_pipeline, "region": region_pipeline}


def compile_pipeline(out: storage.Uri, *, name: str = "train", cluster: Cluster = DEFAULT_CLUSTER) -> None:
    if name not in PIPELINES:
        raise InputError(f"There is no pipeline '{name}'. Choose one of: {', '.join(PIPELINES)}.")
    _write(PIPELINES[name](cluster), out)


def compile_components(folder: storage.Uri, *, cluster: Cluster = DEFAULT_CLUSTER) -> None:
    """One file for each component, for `kfp.components.load_component_from_file`."""
    for module in (components, region_components):
        for name, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__:
                _write(component(function, cluster), storage.join(folder, f"{name}.yaml"))


def _write(definition: Any, out: storage.Uri) -> None:
    if not str(out).endswith((".yaml", ".yml")):
        raise InputError(f"{out} is to hold YAML. Give it a name that ends in .yaml.")
    with new_file(out) as path:
        Compiler().compile(definition, str(path))
