"""Turn aerial imagery into road maps: the code that runs in a pod."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from roadseg.prediction.loaded import LoadedModel
    from roadseg.settings.training import Device
    from roadseg.storage import Uri


def load(model: "Uri", *, device: "Device" = "auto", tta: str | None = None) -> "LoadedModel":
    """A RUN or one model, ready to predict arrays. `tta` takes the place of its own `predict.tta`."""
    from roadseg.prediction.loaded import LoadedModel

    return LoadedModel(model, device, tta)
