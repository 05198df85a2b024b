import math

import numpy as np
import pytest

from roadseg.settings.training import Member

pytestmark = pytest.mark.usefixtures("keras")


def loss(road, logits, valid=255, **keys):
    from roadseg.tasks.losses import RoadLoss

    targets = np.stack(np.broadcast_arrays(road, valid), -1).astype(np.uint8)[None]
    return float(RoadLoss(Member(**keys))(targets, np.asarray(logits)[None, ..., None]))


def test_values_worked_out_on_paper():
    road, unsure = [[255, 0]], [[0.0, 0.0]]
    assert loss(road, unsure, loss="cross_entropy") == pytest.approx(math.log(2))
    assert loss(road, unsure, loss="dice") == pytest.approx(1 - 2 / 3)
    assert loss(road, unsure) == pytest.approx(math.log(2) + 1 / 3)
    assert loss(road, [[0.0, -30.0]], loss="cross_entropy", road_weight=3) == pytest.approx(
        0.75 * math.log(2)
    )


def test_ignored_pixels_do_not_count():
    assert loss([[255, 0, 255]], [[1.0, -2.0, -9.0]], [[255, 255, 0]]) == pytest.approx(
        loss([[255, 0]], [[1.0, -2.0]])
    )


@pytest.mark.parametrize(("road", "valid"), [(0, 255), (255, 255), (255, 0)])
def test_large_float16_batches_stay_finite(road, valid):
    assert 0 <= loss(np.full((512, 512), road), np.full((512, 512), 8, np.float16), valid) < 10
