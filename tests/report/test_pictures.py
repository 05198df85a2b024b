import numpy as np
import pytest

from roadseg.artifacts.maps import BLOCK_PX
from roadseg.geo.grid import Grid
from roadseg.report.pictures import SIDE_PX, reduced
from roadseg.report.roads.views import map_picture


class Stripe:
    """A map with a road of probability 0.6 across the rows from 40% to 50% of its height."""

    def __init__(self, height, width):
        self.grid = Grid(height, width)
        self.largest_read = 0

    def read(self, top, left, height, width):
        self.largest_read = max(self.largest_read, height * width)
        rows = np.arange(top, top + height) / self.grid.height
        return np.tile(((rows >= 0.4) & (rows < 0.5))[:, None] * np.uint8(153), width), None


def test_a_large_map_is_reduced_from_blocks_with_its_road_in_place():
    stripe = Stripe(4800, 2400)
    picture = map_picture(stripe, {"patch": 0.7, "pixel": 0.5})
    assert stripe.largest_read == BLOCK_PX**2
    assert picture.shape == (SIDE_PX, SIDE_PX // 2, 3)
    assert (picture[321:399] == (153, 255, 0)).all()
    assert not picture[:319].any()
    assert not picture[401:].any()


@pytest.mark.parametrize("size", [(1, 1), (1, 9000), (9000, 3), (2049, 2049), (801, 20)])
def test_any_shape_is_filled(size):
    picture = reduced(Grid(*size), lambda window: np.full((*window[2:], 3), 7, np.uint8))
    assert max(picture.shape[:2]) == min(max(size), SIDE_PX)
    assert (picture == 7).all()
