"""A model reads the bands that it was trained on, whatever a settings file says."""

from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.trained import Trained
from roadseg.errors import InputError
from roadseg.settings.data import DataSettings


def check_bands(trained: Trained, data: DataSettings) -> None:
    """The file that a model was trained with agrees with it, so other bands were meant for the images."""
    if data.bands == DataSettings().bands:
        return
    own = [ModelManifest.read(uri).imagery.bands for uri in trained.weights]
    if data.bands not in own:
        raise InputError(
            f"data.bands is {data.bands}, but {trained.uri} reads the bands that it was trained on, "
            f"{own[0]}. Leave the key out, and give imagery with those bands."
        )
