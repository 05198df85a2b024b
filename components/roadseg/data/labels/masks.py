"""A set of masks or probability maps, however they were saved, all read by one rule."""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from roadseg.arrays import Bytes, Flags
from roadseg.data.labels.mask_census import Census, take_census
from roadseg.data.labels.mask_pixels import MaskPixels
from roadseg.data.labels.mask_reading import MaskReading
from roadseg.data.labels.mask_settling import settle_labels, settle_probabilities
from roadseg.errors import InputError
from roadseg.geo.grid import Grid
from roadseg.geo.opening import open_raster
from roadseg.geo.raster import Raster
from roadseg.settings.data import DataSettings
from roadseg.threads import each

log = logging.getLogger(__name__)


class MaskSet:
    """Every file is looked at before the first pixel is given. Safe to share between threads."""

    def __init__(self, uris: Iterable[str], settings: DataSettings | None) -> None:
        """Without settings, the files are probabilities, which may have any levels."""
        self._uris = list(uris)
        self._are_labels = settings is not None
        self._road_values = (settings and settings.road_values) or ()
        self._ignored = () if settings is None or settings.ignore_value is None else (settings.ignore_value,)
        self._lock = threading.Lock()
        self._outcome: MaskReading | str | None = None
        self._unreadable: dict[str, str] = {}

    @contextmanager
    def open(self, uri: str) -> Iterator["Mask"]:
        with open_raster(uri) as raster:
            yield Mask(raster, self)

    def reading(self, uri: str = "") -> MaskReading:
        """A damaged file fails only for itself, so that all of a set's faults can be listed at once."""
        with self._lock:
            if self._outcome is None:
                self._outcome = self._settle()
        outcome = self._unreadable.get(uri, self._outcome)
        if isinstance(outcome, str):
            raise InputError(outcome)
        return outcome

    def _settle(self) -> MaskReading | str:
        files = [census for census in each(self._census, self._uris) if census]
        if not files:
            return next(iter(self._unreadable.values()))
        try:
            if self._are_labels:
                reading = settle_labels(files, self._road_values, self._ignored)
            else:
                reading = settle_probabilities(files)
        except InputError as error:
            return str(error)
        log.info("%s: %s", "Masks" if self._are_labels else "Maps", reading)
        return reading

    def _census(self, uri: str) -> Census | None:
        try:
            with open_raster(uri) as raster:
                return take_census(raster, self._road_values, self._ignored)
        except InputError as error:
            self._unreadable[uri] = str(error)
            return None


@dataclass(frozen=True)
class Mask:
    raster: Raster
    owner: MaskSet

    @property
    def grid(self) -> Grid:
        return self.raster.grid

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        reading = self.owner.reading(self.raster.uri)
        return reading.read(MaskPixels(self.raster, (top, left, height, width)))
