"""The ground size of a model's pixels and of an image's, which together decide how the image is resampled.

Where one is known and the other is not, the user is asked: a network finds few roads at another scale.
"""

import math
from collections.abc import Sequence

from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.trained import Trained
from roadseg.data.files.listing import ImageFile
from roadseg.errors import InputError
from roadseg.geo.grid import MAX_ENLARGEMENT, SCALE_TOLERANCE, Grid
from roadseg.geo.opening import readable_grids
from roadseg.settings.prediction import PredictSettings

MAX_REDUCTION = 64
# People round a pixel size such as 0.2986 m.
_SAME_SIZE = 0.05


def scale_for(uri: str, model_m: float | None, image_m: float | None, grid: Grid) -> tuple[float, float]:
    """How many of an image's pixels make one of the model's, vertically and horizontally.

    `image_m` is for an image with no georeference. Without it, such an image is taken to be like the model's.
    """
    image_m = grid.resolution_m or image_m
    if image_m is None:
        return 1, 1
    if model_m is None:
        raise unknown_resolution(uri, image_m)
    view = grid.at_resolution(model_m)
    down, across = grid.height / view.height, grid.width / view.width
    if not grid.crs:
        down = across = scale_between(model_m, image_m)
    if not 1 / MAX_ENLARGEMENT <= min(down, across) <= max(down, across) <= MAX_REDUCTION:
        source = "the image's CRS" if grid.crs else "predict.image_resolution_m"
        raise InputError(
            f"{uri} has pixels of {image_m:.3g} m, but the model was trained on {model_m:.3g} m. Imagery may "
            f"be at most {MAX_ENLARGEMENT} times coarser or {MAX_REDUCTION} times finer. Check {source}, or "
            "train at its resolution."
        )
    return down, across


def scale_between(model_m: float, image_m: float) -> float:
    return model_m / image_m if max(model_m / image_m, image_m / model_m) > SCALE_TOLERANCE else 1


def unknown_resolution(imagery: str, image_m: float | None = None) -> InputError:
    known = f"has pixels of {image_m:.3g} m" if image_m else "is georeferenced"
    return InputError(
        f"{imagery} {known}, but the model's training pictures have no georeference, so the scale between "
        "them is unknown. Give the ground size of a training pixel with --model-resolution METRES (the "
        "setting predict.model_resolution_m)."
    )


def model_resolutions(recorded: Sequence[float | None], settings: PredictSettings) -> list[float | None]:
    """Each model's own resolution, or else the given one. That must apply to a model or agree with one."""
    given = settings.model_resolution_m
    if given and all(own and not math.isclose(own, given, rel_tol=_SAME_SIZE) for own in recorded):
        raise InputError(
            f"--model-resolution (predict.model_resolution_m) is {given:g} m, but the training data has "
            f"pixels of {recorded[0]:.3g} m. Leave it out: it is for models that do not know theirs."
        )
    return [own or given for own in recorded]


def resolutions_of(trained: Trained, settings: PredictSettings) -> list[float | None]:
    """The resolutions of the models that have a share in the mean."""
    # A run's given resolution may be for a member that ended with no share.
    uris = [uri for uri, share in trained.weights.items() if share or settings.model_resolution_m]
    found = model_resolutions([ModelManifest.read(uri).imagery.resolution_m for uri in uris], settings)
    return [resolution_m for uri, resolution_m in zip(uris, found, strict=True) if trained.weights[uri]]


def check_scales(
    files: Sequence[ImageFile], models_m: Sequence[float | None], settings: PredictSettings
) -> None:
    """Refuse now what predicting these images would refuse later."""
    any_plain = False
    for uri, grid in readable_grids([file.uri for file in files]):
        any_plain |= not grid.crs
        for model_m in set(models_m):
            scale_for(uri, model_m, settings.image_resolution_m, grid)
    if settings.image_resolution_m and not any_plain:
        raise InputError(
            "--image-resolution (predict.image_resolution_m) is for pictures with no georeference, and none "
            "of the images to predict is one. Leave it out."
        )
