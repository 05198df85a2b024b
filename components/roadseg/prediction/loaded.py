"""A RUN or a model in memory, for programs that have their images as arrays."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from roadseg import storage
from roadseg.arrays import Bytes, Floats
from roadseg.artifacts.maps import read_whole
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.run import CONFIG
from roadseg.artifacts.schema import ROADS
from roadseg.artifacts.trained import open_trained
from roadseg.errors import InputError
from roadseg.geo.raster import ArrayRaster
from roadseg.geo.scene import StoredScene
from roadseg.models.loading import load_predictor
from roadseg.models.predictor import Predictor
from roadseg.prediction.resolution import scale_for
from roadseg.prediction.sliding_window import predict_blocks
from roadseg.prediction.symmetries import allowed_symmetries, restore_boxes, with_symmetries
from roadseg.prediction.windows import plan_spans
from roadseg.settings.loading import load_settings
from roadseg.settings.training import Device
from roadseg.tasks.table import task_for

_MOST_BANDS = 32


class LoadedModel:
    """Use `roadseg.load`. One thread at a time may predict with it."""

    def __init__(self, uri: storage.Uri, device: Device, tta: str | None) -> None:
        trained = open_trained(uri)
        models = {model: ModelManifest.read(model) for model, share in trained.weights.items() if share}
        first = next(iter(models.values()))
        self._task = task_for(first.labels)
        config = storage.join(uri, CONFIG)
        self._settings = load_settings(
            config=config if trained.run and storage.exists(config) else None,
            assignments=[f"device={device}", *([f"predict.tta={tta}"] if tta else [])],
            task=first.labels.kind,
        ).predict
        self.classes = first.labels.names
        self.thresholds = self._task.default_thresholds | (trained.run or first).thresholds
        self.resolution_m = first.imagery.resolution_m or self._settings.model_resolution_m
        self.credits = tuple(dict.fromkeys(credit for model in models.values() for credit in model.credits))
        self._shares = [trained.weights[model] for model in models]
        self._members: list[tuple[ModelManifest, Predictor]] = []
        for own, model in models.items():
            with storage.local_copy(own) as folder:
                self._members.append(
                    (model, load_predictor(folder, model.architecture, self._task.predictor, device))
                )

    def predict(self, image: np.ndarray, resolution_m: float | None = None) -> Floats:
        """From height x width x bands, as an image file holds them, to what `roadseg predict` gives.

        That is height x width for roads, height x width x classes for classes and overlapping labels, and
        left, top, right and bottom for a box, all from 0 to 1. `resolution_m` is the ground size of the
        image's pixels, if it is not the model's.
        """
        pixels = np.asarray(image)
        if pixels.ndim not in (2, 3) or not pixels.size or pixels.dtype.kind not in "uif":
            raise InputError(
                f"The array is {pixels.dtype} of shape {pixels.shape}. Give height x width x bands."
            )
        raster = ArrayRaster(np.atleast_3d(pixels))
        if raster.band_count > _MOST_BANDS:
            raise InputError(
                f"The array has shape {pixels.shape}. Put its bands last, as with np.moveaxis(array, 0, -1)."
            )
        total = sum(
            share * self._predict(raster, *member, resolution_m)
            for share, member in zip(self._shares, self._members, strict=True)
        )
        return np.asarray(total / sum(self._shares), np.float32)

    def _predict(
        self, raster: ArrayRaster, model: ModelManifest, predictor: Predictor, image_m: float | None
    ) -> Floats:
        scene, tta = (
            StoredScene(raster, model.imagery),
            allowed_symmetries(self._settings.tta, model.imagery.upright),
        )
        if self._task.predicts == "boxes":
            return np.asarray(with_symmetries(predictor, tta, restore_boxes)(read_whole(scene)[0][None])[0])
        grid, model_m = raster.grid, model.imagery.resolution_m or self._settings.model_resolution_m
        down, across = scale_for(raster.uri, model_m, image_m, grid)
        spans = plan_spans(grid.height, down, self._settings), plan_spans(grid.width, across, self._settings)
        whole = np.empty((grid.height, grid.width, len(self.classes)), np.float32)
        with ThreadPoolExecutor(1) as network:
            averaged = with_symmetries(predictor, tta)

            def submit(batch: Bytes) -> Future[Floats]:
                return network.submit(averaged, batch)

            for top, left, block, valid in predict_blocks(scene, *spans, submit, self._task.channels):
                own = block[..., : len(self.classes)] * (1 if valid is None else valid[..., None])
                whole[top : top + own.shape[0], left : left + own.shape[1]] = own.clip(0, 1)
        return whole[..., 0] if self._task.labels.kind == ROADS.kind else whole
