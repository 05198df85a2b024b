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


def loss_of(loss, targets, logits):
    return float(loss(np.asarray(targets, np.uint8), np.asarray(logits, np.float32)))


@pytest.mark.usefixtures("keras")
def test_class_losses_weigh_classes_and_leave_ignored_pixels_out():
    from roadseg.tasks.losses import ClassLoss

    targets, right = [[[[0], [1], [255]]]], np.array([0.9, 0.2])
    logits = np.log([[[[0.9, 0.1], [0.8, 0.2], [0.01, 0.99]]]])
    for kind, errors in (("cross_entropy", -np.log(right)), ("focal", -np.log(right) * (1 - right) ** 2)):
        found = loss_of(ClassLoss(Member(loss=kind), [0.2, 1]), targets, logits)
        assert found == pytest.approx(np.average(errors, weights=[0.2, 1]), rel=1e-4)
    dice = 1 - (2 * right + 1) / (1 + np.array([1.7, 0.3]) + 1)
    assert loss_of(ClassLoss(Member(loss="dice"), [1, 1]), targets, logits) == pytest.approx(
        dice.mean(), rel=1e-4
    )


@pytest.mark.usefixtures("keras")
def test_the_loss_of_overlapping_labels_reads_every_bit():
    from roadseg.tasks.losses import OverlapLoss

    bits = np.random.default_rng(0).random((2, 4, 4, 11)) < 0.5
    targets, loss = (
        np.packbits(bits, axis=-1, bitorder="little"),
        OverlapLoss(Member(loss="cross_entropy"), 10),
    )
    logits = np.tile(np.where(bits[..., 1:], 20, -20), 2)
    logits[~bits[..., 0], :10] *= -1
    assert loss_of(loss, targets, logits) < 1e-4
    logits[..., 9] *= -1
    assert loss_of(loss, targets, logits) == pytest.approx(2, rel=1e-3)
