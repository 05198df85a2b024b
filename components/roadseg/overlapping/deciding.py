"""Apply the export settings to maps of overlapping labels."""

from collections import defaultdict
from collections.abc import Sequence

from roadseg.arrays import Flags
from roadseg.artifacts.maps import check_whole_size, read_whole
from roadseg.artifacts.predictions import Predictions
from roadseg.artifacts.schema import LabelSchema, Thresholds
from roadseg.data.files.naming import IMAGE_SUFFIX
from roadseg.data.tables.sheet import ID_TITLES, plain, read_lines
from roadseg.data.tables.submission import JOINED_TITLES
from roadseg.errors import InputError
from roadseg.geo.grid import Grid
from roadseg.messages import some_of
from roadseg.overlapping.bands import Evidence
from roadseg.overlapping.rule import Rule
from roadseg.paths import portable
from roadseg.settings.prediction import ExportSettings


def given_thresholds(labels: LabelSchema, settings: ExportSettings) -> Thresholds:
    threshold = settings.threshold if settings.pixel_threshold is None else settings.pixel_threshold
    given = {
        **{f"threshold/{name}": threshold for name in labels.names},
        **{shape: settings.shape and settings.shape == shape for shape in ("hull", "rectangle")},
        "clear_black": settings.clear_black,
        "presence": settings.presence_threshold,
        "never_empty": settings.never_empty,
    }
    return {name: float(value) for name, value in given.items() if value is not None}


class Decisions:
    """The masks that predictions with final thresholds come to, at the submission's size."""

    def __init__(self, predictions: Predictions, settings: ExportSettings, *, listed: bool = True) -> None:
        """`listed` is False for validation images, which the list of empty ids is not about."""
        self._predictions = predictions
        self._rule = Rule(predictions.labels, predictions.thresholds, settings.min_component_px)
        size = settings.size or predictions.submission_size
        self._size = size and (size[1], size[0])
        uri = settings.empty_ids
        self._empty = read_empty_ids(uri, predictions.names, predictions.labels) if uri and listed else {}

    def masks(self, name: str) -> list[Flags]:
        return self.placed_masks(name)[0]

    def placed_masks(self, name: str) -> tuple[list[Flags], Grid]:
        with self._predictions.open(name) as reader:
            check_whole_size(name, grid := reader.grid)
            evidence = Evidence.of(read_whole(reader)[0], len(self._rule.labels.classes), self._size)
        if self._size:
            grid = grid.scaled(self._size[0] / grid.height, self._size[1] / grid.width)
        return self._rule.masks(evidence, self._empty.get(name, ())), grid


def read_empty_ids(uri: str, images: Sequence[str], labels: LabelSchema) -> dict[str, set[str]]:
    """The classes that each image lacks, from a list of images or of ids such as a.jpg_Flower."""
    known, empty, unknown = set(images), defaultdict(set), []
    cells = [cell for line in read_lines(uri) if (cell := line.strip().rstrip(",;").strip('"').strip())]
    for number, cell in enumerate(cells):
        readings = [(cell, labels.names), *((cell.removesuffix(f"_{name}"), [name]) for name in labels.names)]
        for text, classes in readings:
            if (image := portable(IMAGE_SUFFIX.sub("", text))) in known:
                empty[image].update(classes)
                break
        else:
            unknown += [] if not number and plain(cell) in (*ID_TITLES, *JOINED_TITLES) else [cell]
    if unknown:
        raise InputError(
            f"{uri} lists {some_of(unknown)}, which none of the images is. Give one image, or one id such as "
            f"a.jpg_{labels.names[0]}, on each line."
        )
    return empty
