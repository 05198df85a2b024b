"""The artifacts that a report is made from, opened and checked against each other."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from roadseg import storage
from roadseg.arrays import Bytes
from roadseg.artifacts.dataset import DatasetManifest, Item, Sample, read_sample
from roadseg.artifacts.members import ONE_RUN, check_members
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.predictions import Predictions, PredictionsManifest
from roadseg.data.files.listing import find_images
from roadseg.errors import InputError
from roadseg.geo.grid import Reader
from roadseg.geo.scene import open_scene
from roadseg.messages import some_of
from roadseg.prediction.sources import open_predictions
from roadseg.settings.prediction import ExportSettings
from roadseg.storage import Uri
from roadseg.tasks.exporters import exporter_for


@dataclass(frozen=True)
class Maps:
    """What a member or the ensemble predicted, with the export settings applied."""

    folder: Path
    manifest: PredictionsManifest
    test: Predictions
    validation: Predictions | None

    @cached_property
    def validation_names(self) -> frozenset[str]:
        return frozenset(self.validation.names if self.validation else ())

    def validation_map(self, item: Item) -> Bytes:
        assert self.validation
        return self.validation.of_item(item)


@dataclass(frozen=True)
class Inputs:
    dataset: DatasetManifest
    dataset_folder: Path
    items: dict[str, Item]
    image_uris: dict[str, str]
    models: list[ModelManifest]
    members: list[Maps]
    ensemble: Maps

    def sample(self, name: str) -> Sample:
        return read_sample(self.dataset_folder, self.items[name])

    def open_image(self, name: str) -> AbstractContextManager[Reader]:
        return open_scene(self.image_uris[name], self.dataset.imagery)

    @property
    def credits(self) -> list[str]:
        return list(dict.fromkeys([*self.dataset.credits, *self.ensemble.test.credits]))


@contextmanager
def open_inputs(
    dataset: Uri,
    images: Uri | None,
    models: Sequence[Uri],
    predictions: Sequence[Uri],
    ensemble: Uri,
    export: ExportSettings,
) -> Iterator[Inputs]:
    manifest = DatasetManifest.read(dataset)
    with ExitStack() as stack:
        files = [] if images is None else stack.enter_context(find_images(images))
        inputs = Inputs(
            manifest,
            stack.enter_context(storage.local_copy(dataset)),
            {item.name: item for item in manifest.items},
            {file.name: file.uri for file in files},
            [ModelManifest.read(model) for model in models],
            [stack.enter_context(_open_maps(uri, export)) for uri in predictions],
            stack.enter_context(_open_maps(ensemble, export)),
        )
        check_members(models, predictions, ensemble)
        _check_names(inputs, predictions, ensemble)
        yield inputs


@contextmanager
def _open_maps(uri: Uri, export: ExportSettings) -> Iterator[Maps]:
    manifest = PredictionsManifest.read(uri)
    with storage.local_copy(uri) as folder, ExitStack() as stack:

        def exported(path: Uri) -> Predictions:
            return exporter_for(manifest.labels).postprocessed(
                stack.enter_context(open_predictions(path)), export
            )

        test = exported(folder)
        yield Maps(folder, manifest, test, exported(test.validation) if test.validation else None)


def _check_names(inputs: Inputs, predictions: Sequence[Uri], ensemble: Uri) -> None:
    def refuse(names: set[str] | frozenset[str], fault: str) -> None:
        if names:
            raise InputError(f"{fault}: {some_of(sorted(names))}. {ONE_RUN}")

    for uri, model, maps in zip(predictions, inputs.models, inputs.members, strict=True):
        refuse(
            maps.validation_names - inputs.items.keys(), f"{uri} has validation maps that the dataset lacks"
        )
        trained_on = set(model.trained_on)
        seen = {name for name in maps.validation_names if inputs.items[name].digest in trained_on}
        refuse(seen, f"{uri} has validation maps of images that its model trained on")
    unexplained = inputs.ensemble.validation_names.difference(*(m.validation_names for m in inputs.members))
    refuse(unexplained, f"{ensemble} has validation maps that none of its members has")
    refuse(
        set(inputs.ensemble.test.names) - inputs.image_uris.keys(), f"{ensemble} has maps that --images lacks"
    )
