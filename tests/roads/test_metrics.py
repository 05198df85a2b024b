import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.stubs import noise

from roadseg.roads.metrics import Confusion, patch_levels, road_patches


def plain_patches(values, valid, threshold):
    """The course's own loop, with nodata left out."""
    cells = [
        np.s_[y : y + 16, x : x + 16]
        for y in range(0, len(values), 16)
        for x in range(0, values.shape[1], 16)
    ]
    return np.array([values[c][valid[c]].mean() / 255 > threshold for c in cells if valid[c].any()])


@given(
    st.integers(1, 70),
    st.integers(1, 70),
    st.sampled_from([0.25, 0.4, 0.5]),
    st.integers(0, 99),
    st.booleans(),
)
def test_scores_equal_a_plain_count(height, width, threshold, seed, holes):
    guess, truth = noise(height, width, seed=seed), noise(height, width, seed=seed + 1) // 2
    truth[::3] += 10
    valid = noise(height, width, seed=seed + 2) >= (100 if holes else 0)
    valid[0, 0] = True
    confusion = Confusion()
    confusion.add(guess, truth, valid if holes else None)
    scores = confusion.scores({"patch": threshold, "pixel": threshold})
    said, true = plain_patches(guess, valid, threshold), plain_patches(truth, valid, 0.25)
    assert scores["patch_accuracy"] == pytest.approx((said == true).mean())
    if said.any() or true.any():
        assert scores["patch_f1"] == pytest.approx(2 * (said & true).sum() / (said.sum() + true.sum()))
    said, true = guess[valid] / 255 > threshold, truth[valid] > 127.5
    if (said | true).any():
        assert scores["pixel_iou"] == pytest.approx((said & true).sum() / (said | true).sum())


@pytest.mark.parametrize("threshold", [0.25, 0.35, 0.4, 0.7])
def test_a_patch_exactly_at_the_threshold_is_background(threshold):
    whole, rest = divmod(round(threshold * 255 * 256), 256)
    patch = np.full(256, whole, np.uint8)
    patch[:rest] += 1
    assert not road_patches(patch_levels(patch.reshape(16, 16)), threshold).item()
    patch[-1] += 1
    assert road_patches(patch_levels(patch.reshape(16, 16)), threshold).item()


def test_predicting_only_background_scores_zero():
    truth = np.zeros((800, 32), np.uint8)
    truth[:16] = 237
    confusion = Confusion()
    confusion.add(np.zeros_like(truth), truth)
    scores = confusion.scores()
    assert (scores["patch_f1"], scores["pixel_iou"], scores["patch_accuracy"]) == (0, 0, 0.98)
    assert confusion.best_thresholds() == {"patch": 0.25, "pixel": 0.5}


def test_the_best_threshold_lies_midway_between_the_classes():
    truth = np.zeros((32, 32), np.uint8)
    truth[:16] = 255
    confusion = Confusion()
    confusion.add(np.where(truth, 204, 102).astype(np.uint8), truth)
    assert confusion.best_thresholds() == pytest.approx({"patch": 0.6, "pixel": 0.6}, abs=0.011)
