"""Fetch an area: labelled samples for training, or all of its imagery for prediction."""

from dataclasses import dataclass
from pathlib import Path

from roadseg.settings.area import AreaSettings
from roadseg.storage import Uri


@dataclass(frozen=True)
class Fetched:
    credits: tuple[str, ...]
    dropped: dict[str, int]
    """How many samples or blocks were left out, by reason."""


def fetch_pairs(area: AreaSettings, folder: Path, cache: Uri | None) -> Fetched:
    raise NotImplementedError


def fetch_imagery(area: AreaSettings, folder: Path, cache: Uri | None) -> Fetched:
    raise NotImplementedError


def plan(area: AreaSettings, whole: bool) -> str:
    raise NotImplementedError
