"""The bands of a map of overlapping labels. For N classes they are:

1 to N          each class's probability
N + 1 to 2N     the image-level classifier: a band's peak is the chance that the image holds its class
2N + 1          where the image is black

The clean-up needs them all, and as bands they pass through windows, symmetries and ensembles together.
"""

from typing import NamedTuple

import numpy as np

from roadseg.arrays import Bytes, Flags, Floats
from roadseg.models.predictor import resize

BLACK_LEVEL = 2


def band_count(classes: int) -> int:
    return 2 * classes + 1


def with_black(predicted: Floats, images: Bytes) -> Floats:
    black = np.logical_and.reduce([band <= BLACK_LEVEL for band in np.moveaxis(images, -1, 0)])
    return np.concatenate([predicted, black[..., None]], axis=-1, dtype=np.float32)


class Evidence(NamedTuple):
    """One image's map, taken apart."""

    probabilities: list[Bytes]
    presence: list[float]
    black: Flags | None

    @classmethod
    def of(cls, values: Bytes, count: int, size: tuple[int, int] | None = None) -> "Evidence":
        """At a height and width of choice. Masks from a CSV have only the first bands."""
        values = np.atleast_3d(values)

        def band(index: int) -> Bytes:
            return resize(np.ascontiguousarray(values[..., index : index + 1]), *size or values.shape[:2])[
                ..., 0
            ]

        probabilities = [band(index) for index in range(count)]
        if values.shape[2] == count:
            return cls(probabilities, [1] * count, None)
        presence = [int(values[..., count + index].max()) / 255 for index in range(count)]
        return cls(probabilities, presence, band(2 * count) > 127)
