"""Make a KFP pipeline whose form is the parameters of its first step, so that they are declared once."""

import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from kfp import dsl

from roadseg_pipelines.placement import Cluster, Steps

Graph = Callable[[Steps, Any, Any], None]
"""Adds the other steps, given the form's fields as attributes and the first step's outputs."""


def form_of(first: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The parameters that have defaults. The others are output artifacts."""
    return {name: p for name, p in inspect.signature(first).parameters.items() if p.default is not p.empty}


def pipeline(name: str, first: Callable[..., Any]) -> Callable[[Graph], Callable[[Cluster | None], Any]]:
    """A decorator. Its result takes a Cluster, or None for a local run, and builds the KFP pipeline."""

    def for_cluster(graph: Graph, cluster: Cluster | None) -> Any:
        fields = form_of(first)
        fields["gpu_count"] = fields["gpu_count"].replace(default=cluster.gpu_count if cluster else "0")

        def build(*values: Any) -> None:
            form, steps = dict(zip(fields, values, strict=True)), Steps(cluster)
            graph(steps, SimpleNamespace(**form), steps.first(first, **form).outputs)

        # kfp reads a pipeline's parameters and their descriptions from these two.
        build.__signature__ = inspect.Signature(list(fields.values()))  # type: ignore[attr-defined]
        build.__doc__ = f"{graph.__doc__}\n\nArgs:{(inspect.getdoc(first) or '').partition('Args:')[2]}"
        return dsl.pipeline(build, name=name)

    return lambda graph: lambda cluster: for_cluster(graph, cluster)
