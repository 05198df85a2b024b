"""What `--model` names: a RUN, which is a weighted ensemble, or one model."""

from typing import NamedTuple

from roadseg import storage
from roadseg.artifacts.manifest import MANIFEST, kind_of
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.run import RunManifest
from roadseg.errors import InputError
from roadseg.paths import stays_inside


class Trained(NamedTuple):
    uri: str
    weights: dict[str, float]
    """Each model's share of the mean, by its URI."""
    run: RunManifest | None

    @property
    def sources(self) -> list[str]:
        """The URIs that prediction reads. Changes to the rest of a RUN do not invalidate cached steps."""
        return [storage.join(self.uri, MANIFEST), *self.weights] if self.run else [self.uri]

    def first_model(self) -> ModelManifest:
        return ModelManifest.read(next(iter(self.weights)))


def is_run(uri: storage.Uri) -> bool:
    return kind_of(uri) == RunManifest.KIND


def open_trained(uri: storage.Uri) -> Trained:
    if uri and is_run(uri):
        run = RunManifest.read(uri)
        if not all(map(stays_inside, run.members)):
            raise InputError(f"{uri} names a member outside itself. Copy the run again.")
        models = [storage.join(uri, member) for member in run.members]
        return Trained(str(uri), dict(zip(models, run.weights, strict=True)), run)
    if uri and kind_of(uri) == ModelManifest.KIND:
        return Trained(str(uri), {str(uri): 1}, None)
    raise InputError(f"'{uri}' is not a finished run or model. Give the --out of `roadseg run` or `train`.")


def check_maps_regions(trained: Trained) -> None:
    if (labels := trained.first_model().labels).table:
        raise InputError(
            f"{trained.uri} predicts {labels.meaning} of whole pictures, so it cannot map a region in parts. "
            "Use `roadseg predict`, without --part."
        )
