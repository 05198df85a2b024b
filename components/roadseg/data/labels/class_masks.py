"""A set of masks of exclusive classes, as ids, palettes or colours, all read by one rule."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from roadseg import storage
from roadseg.arrays import Bytes, Flags
from roadseg.artifacts.dataset import with_instance_sizes
from roadseg.artifacts.maps import blocks
from roadseg.artifacts.schema import LabelSchema
from roadseg.data.labels.mask_pixels import MaskPixels
from roadseg.errors import InputError
from roadseg.geo.grid import Grid, Window, all_valid, with_validity
from roadseg.geo.opening import open_raster
from roadseg.geo.raster import Raster
from roadseg.messages import counted, some_of
from roadseg.threads import Once, each

log = logging.getLogger(__name__)

Reading = Literal["colours", "ids", "palette indices"]
IGNORED, AMBIGUOUS = 255, 254
_FIRST_INSTANCE = 1000  # An instance mask holds id x 1000 + number, and the bare id for a crowd.
_MOST_VALUES = 5000


class _Census(NamedTuple):
    uri: str
    values: dict[Reading, set[int]]
    """What the file holds under each reading that it allows. A colour is 0xRRGGBB."""
    lossy: bool


class ClassMaskSet:
    """Every file is looked at before the first pixel is given. Safe to share between threads."""

    def __init__(self, uris: Iterable[str], labels: LabelSchema) -> None:
        self._uris, self._labels = list(uris), labels
        ids, colours = _numbers_of(labels, int), _numbers_of(labels, str)
        self.numbers: dict[Reading, dict[int, int]] = {"colours": colours, "ids": ids, "palette indices": ids}
        """Each value's class, by reading."""
        self.reading = Once(self._settle)

    @contextmanager
    def open(self, uri: str) -> Iterator["ClassMask"]:
        with ExitStack() as stack:
            raster, instances = stack.enter_context(open_raster(uri)), None
            beside = uri.replace("_labelIds.", "_instanceIds.")
            if beside != uri and storage.exists(beside):
                instances = stack.enter_context(open_raster(beside))
                if not instances.grid.coincides_with(raster.grid):
                    raise InputError(f"{beside} has another size than {uri}. Save both at one size.")
            yield ClassMask(raster, instances, self, self.reading())

    def _settle(self) -> Reading:
        files = list(each(self._census, self._uris))
        # Grey masks are ids if they can be, and palettes mean what they show.
        order: list[Reading] = ["ids", "colours", "palette indices"]
        faults = {reading: self._faults(files, reading) for reading in order if self.numbers[reading]}
        # A palette that shows ids 0 and 1 as black and white does not mean 0 and the ignored 255.
        reading = min(faults, key=lambda one: (len(faults[one]), not self._finds_several_classes(files, one)))
        if faults[reading]:
            lossy = any(file.lossy for file in files)
            fix = (
                "Save masks as PNG, as JPEG blurs them"
                if lossy
                else "Add it to the table, or correct the mask"
            )
            raise InputError(f"{some_of(faults[reading])}. {fix}.")
        log.info("Masks: %s of %s", reading, counted(len(self._labels.classes), "class", "classes"))
        return reading

    def _finds_several_classes(self, files: list[_Census], reading: Reading) -> bool:
        values = set[int]().union(*(file.values.get(reading, ()) for file in files))
        return len({self.numbers[reading].get(value, IGNORED) for value in values} - {IGNORED}) > 1

    def _faults(self, files: list[_Census], reading: Reading) -> list[str]:
        numbers, faults = self.numbers[reading], []
        for uri, values, _ in files:
            own = values.get(reading, values.get("ids") if reading == "palette indices" else None)
            if own is None and reading == "colours":
                faults.append(f"{uri} has ids such as {max(values['ids'], default=0)}, and no colours")
            elif own is None:
                colour = next(v for v in sorted(values["colours"]) if v != (v & 0xFF) * 0x010101)
                faults.append(
                    f"{uri} has the colour #{colour:06x}, but the table of classes has no colour for it"
                )
            elif wrong := sorted(value for value in own if numbers.get(value, AMBIGUOUS) == AMBIGUOUS):
                value = f"colour #{wrong[0]:06x}" if reading == "colours" else f"id {wrong[0]}"
                more = f" (and {len(wrong) - 1:,} more)" if len(wrong) > 1 else ""
                cause = "gives to several classes" if wrong[0] in numbers else "lacks"
                faults.append(f"{uri} has the {value}{more}, which the table of classes {cause}")
        return faults

    def _census(self, uri: str) -> _Census:
        with open_raster(uri) as raster:
            seen: dict[Reading, set[int]] = {reading: set() for reading in self.numbers}
            for window in blocks(raster.grid):
                pixels = MaskPixels(raster, window)
                for reading in list(seen):
                    if (values := _values(pixels, reading)) is None:
                        del seen[reading]
                    elif len(seen[reading]) < _MOST_VALUES:
                        valid = self.valid(pixels, values, reading)
                        runs, _ = _runs(values if valid is None else values[valid])
                        seen[reading].update(np.unique(runs)[:_MOST_VALUES].tolist())
            if not seen.keys() & {"colours", "ids"}:
                raise InputError(
                    f"{uri} holds neither whole numbers nor 8-bit colours. Save it as a PNG of ids."
                )
            return _Census(uri, seen, raster.lossy)

    def valid(self, pixels: MaskPixels, values: np.ndarray, reading: Reading) -> Flags | None:
        opaque = None if pixels.alpha is None else pixels.alpha > 0
        if (missing := pixels.nodata(())) is None:
            return all_valid(pixels.in_mask_band, opaque)
        # A nodata value that the table gives to a class is that class, as tools tag 0 unasked.
        if values.flat[missing.argmax()] in self.numbers[reading]:
            return all_valid(pixels.in_mask_band, None if opaque is None else opaque | missing)
        return all_valid(pixels.in_mask_band, opaque, ~missing)


@dataclass
class ClassMask:
    raster: Raster
    instances: Raster | None
    owner: ClassMaskSet
    reading: Reading

    @property
    def grid(self) -> Grid:
        return self.raster.grid

    def read(self, top: int, left: int, height: int, width: int) -> tuple[Bytes, Flags | None]:
        window: Window = top, left, height, width
        pixels = MaskPixels(self.raster, window)
        values = _values(pixels, self.reading)
        values = pixels.levels if values is None else values
        runs, lengths = _runs(values)
        distinct, index = np.unique(runs, return_inverse=True)
        numbers = self.owner.numbers[self.reading]
        classes = np.array([numbers.get(value, IGNORED) for value in distinct.tolist()], np.uint8)
        mask = classes[index].repeat(lengths).reshape(height, width)
        valid = all_valid(self.owner.valid(pixels, values, self.reading), mask != IGNORED)
        if self.instances:
            mask = with_instance_sizes(mask, self._instance_sizes[self.instances.read(*window)[..., 0]])
        return with_validity(mask, valid)

    @cached_property
    def _instance_sizes(self) -> np.ndarray:
        assert self.instances
        sizes = np.bincount(self.instances.read(0, 0, self.grid.height, self.grid.width)[..., 0].ravel())
        sizes[:_FIRST_INSTANCE] = 0
        return sizes


def _numbers_of(labels: LabelSchema, kind: type) -> dict[int, int]:
    """A class wins over an ignored row of the same colour, as in Cityscapes' table."""

    def keys(values: Iterable[int | str]) -> list[int]:
        return [int(v[1:], 16) if isinstance(v, str) else v for v in values if isinstance(v, kind)]

    numbers = dict.fromkeys(keys(labels.ignored_values), IGNORED)
    for number, label in enumerate(labels.classes):
        for key in keys(label.values):
            numbers[key] = number if numbers.get(key, IGNORED) == IGNORED else AMBIGUOUS
    return numbers if any(number != IGNORED for number in numbers.values()) else {}


def _values(pixels: MaskPixels, reading: Reading) -> np.ndarray | None:
    if reading == "palette indices":
        return pixels.indices
    if reading == "ids":
        return pixels.levels if pixels.is_grey else None
    if pixels.channels[0].dtype != np.uint8:
        return None
    red, green, blue = (channel.astype(np.int32) for channel in (pixels.channels * 3)[:3])
    return red << 16 | green << 8 | blue


def _runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The value and length of each run of equal pixels. Masks have far fewer runs than pixels."""
    flat = values.ravel()
    starts = np.flatnonzero(np.concatenate([np.ones(min(len(flat), 1), bool), flat[1:] != flat[:-1]]))
    return flat[starts], np.diff(starts, append=len(flat))
