"""review.csv in an ensemble's predictions: the places most worth labelling next, best first."""

import csv
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from roadseg.spreadsheets import as_cell, from_cell

REVIEW = "review.csv"


class Place(BaseModel):
    name: str
    top: int
    left: int
    height: int
    width: int
    disagreement: float
    """Mean of the disagreement map, 0..1. Nodata, and what a place at the edge lacks, count as 0."""
    doubt: float
    """Mean of 4p(1-p) for the ensemble's probability p, likewise. It breaks ties in `disagreement`."""
    longitude: float | None = None
    latitude: float | None = None
    """Of the centre, if the image is georeferenced."""


def write_places(folder: Path, places: Iterable[Place]) -> None:
    with (folder / REVIEW).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(Place.model_fields), lineterminator="\n")
        writer.writeheader()
        writer.writerows(place.model_dump() | {"name": as_cell(place.name)} for place in places)


def read_review(folder: Path) -> list[Place]:
    with (folder / REVIEW).open(encoding="utf-8", newline="") as file:
        return [
            Place.model_validate(
                {key: cell for key, cell in row.items() if cell} | {"name": from_cell(row["name"])}
            )
            for row in csv.DictReader(file)
        ]
