"""A compiled pipeline's name and parameters, to check a run before it is submitted."""

import difflib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from roadseg import storage
from roadseg.errors import InputError
from roadseg.settings.layers import read_settings_file
from roadseg.storage import temporary_folder
from roadseg_pipelines.compiling import compile_pipeline
from roadseg_pipelines.form import typed
from roadseg_pipelines.placement import Cluster

TYPES = {
    "STRING": str,
    "NUMBER_INTEGER": int,
    "NUMBER_DOUBLE": float,
    "BOOLEAN": bool,
    "LIST": list,
    "STRUCT": dict,
}
PATHS = ("data", "labels", "classes", "additional", "test", "model", "images", "out", "work")
"""The parameters that name files."""


@dataclass(frozen=True)
class Package:
    name: str
    types: dict[str, type]

    def checked(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """The values as the pipeline's types. The server would refuse others only after an upload."""
        return {key: self._value(key, value) for key, value in parameters.items()}

    def _value(self, key: str, value: Any) -> Any:
        if key not in self.types:
            nearest = difflib.get_close_matches(key, self.types, n=1)
            fix = f"Did you mean {nearest[0]}?" if nearest else f"It has: {', '.join(self.types)}."
            raise InputError(f"Pipeline {self.name} has no parameter {key}. {fix}")
        if key in PATHS and value and not storage.is_remote(value):
            raise InputError(
                f"{key} is {value}, which the cluster's pods cannot see. Give a gs:// or s3:// address "
                "(`gcloud storage cp -r` or `aws s3 sync` uploads a folder)."
            )
        return typed(key, value, self.types[key])


def read_package(path: Path) -> Package:
    try:
        spec = next(yaml.safe_load_all(storage.read_bytes(path)))
        declared = spec["root"].get("inputDefinitions", {}).get("parameters", {})
        types = {key: TYPES[value["parameterType"]] for key, value in declared.items()}
        return Package(spec["pipelineInfo"]["name"], types)
    except (yaml.YAMLError, StopIteration, KeyError, TypeError):
        raise InputError(f"{path} is not a compiled pipeline. Make one with `roadseg compile`.") from None


@contextmanager
def package_file(
    given: str | None, name: str, image: str | None, gpu_image: str | None
) -> Iterator[storage.Uri]:
    """The compiled pipeline that the user gave, or one compiled for their images."""
    if given and not (image or gpu_image):
        yield given
    elif image and not given:
        with temporary_folder() as folder:
            cluster = Cluster(image=image, gpu_image=gpu_image or image)
            compile_pipeline(folder / "pipeline.yaml", name=name, cluster=cluster)
            yield folder / "pipeline.yaml"
    else:
        raise InputError(
            "Give either --package with a compiled pipeline, or --image and --gpu-image with container "
            "images that the cluster can pull."
        )


def config_parameter(uri: str) -> str:
    """A settings file as JSON text, since pods cannot read this machine's files."""
    return json.dumps(read_settings_file(uri), ensure_ascii=False)
