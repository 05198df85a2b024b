"""How source imagery becomes network input. Datasets record it, and models carry it to prediction."""

from pydantic import BaseModel, ConfigDict


class Imagery(BaseModel):
    model_config = ConfigDict(frozen=True)

    bands: tuple[int, ...] = (1, 2, 3)
    """Source bands, counted from 1, in the order of the network's channels."""
    infrared: bool = False
    """The last band is never transparency, whatever the file calls it."""
    upright: bool = False
    """The images have an up, so their only symmetry is the left-right mirror."""
    blank_fill: bool = True
    """Whether black or white fill that a file does not declare is taken for nodata."""
    value_ranges: tuple[tuple[float, float], ...] | None = None
    """For imagery deeper than 8 bits: each band's values that map to 0 and 255."""
    resolution_m: float | None = None
    """Ground size of a pixel, if the training data was georeferenced."""
