"""One sample to be fetched."""

from collections.abc import Callable
from typing import NamedTuple

from roadseg.arrays import Bytes
from roadseg.data.area.mercator import Cell


class UnusableError(Exception):
    """A cell has no trustworthy mask. The message is the reason, as the dataset's summary counts it."""


class SampleRequest(NamedTuple):
    cell: Cell
    read_mask: Callable[[], Bytes]
