from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.stubs import noise, red_channel

from roadseg.prediction.sliding_window import predict_blocks
from roadseg.prediction.symmetries import with_symmetries
from roadseg.prediction.windows import plan_spans
from roadseg.settings.prediction import PredictSettings


def swept(image, predictor, scale=1, **settings):
    scene = SimpleNamespace(read=lambda y, x, h, w: (image[y : y + h, x : x + w], None))
    rows, columns = (plan_spans(length, scale, PredictSettings(**settings)) for length in image.shape[:2])
    whole, written = np.zeros((2, *image.shape[:2]))
    with ThreadPoolExecutor(1) as network:
        for top, left, values, _ in predict_blocks(
            scene, rows, columns, partial(network.submit, predictor), 1
        ):
            box = np.s_[top : top + len(values), left : left + values.shape[1]]
            whole[box] = values[..., 0]
            written[box] += 1
    assert (written == 1).all()
    return whole


@given(
    st.integers(1, 300),
    st.integers(1, 300),
    st.integers(32, 130),
    st.integers(0, 128),
    st.sampled_from(["taper", "mean"]),
)
def test_windows_do_not_change_a_per_pixel_model(height, width, window_px, overlap_px, blend):
    image = noise(height, width, 3)
    tiled = swept(image, red_channel, window_px=window_px, overlap_px=overlap_px, blend=blend)
    np.testing.assert_allclose(tiled, red_channel(image)[..., 0], atol=1e-5)


@given(st.integers(1, 30_000), st.floats(1 / 8, 64), st.integers(32, 4096), st.integers(0, 600))
def test_spans_cover_any_length_at_any_scale(length, scale, window_px, overlap_px):
    spans = plan_spans(length, scale, PredictSettings(window_px=window_px, overlap_px=overlap_px))
    total = np.zeros(length)
    for span in spans:
        total[span.start : span.start + span.size] += span.weights
        assert 0 < span.done <= span.size <= 4200
        assert span.model_px <= window_px
    np.testing.assert_allclose(total, 1, atol=1e-5)


def test_a_model_that_spoils_its_rim_leaves_no_seam():
    def spoiling(images):
        return np.pad(red_channel(images)[:, 8:-8, 8:-8], ((0, 0), (8, 8), (8, 8), (0, 0)))

    image = cv2.line(np.zeros((500, 700, 3), np.uint8), (0, 0), (699, 499), (255, 255, 255), 5)
    tiled = swept(image, spoiling, window_px=256, overlap_px=32)
    np.testing.assert_allclose(tiled[8:-8, 8:-8], red_channel(image)[8:-8, 8:-8, 0], atol=1e-5)
    assert cv2.connectedComponents((tiled > 0.5).astype(np.uint8))[0] == 2


def test_the_paper_recipe_averages_four_corner_windows():
    def window_mean(images):
        return np.broadcast_to(red_channel(images).mean((1, 2), keepdims=True), (*images.shape[:3], 1))

    image = np.zeros((608, 608, 3), np.uint8)
    image[:200, :200] = 255
    expected = np.zeros((608, 608))
    expected[:400, :400] = 0.25
    expected[208:400] /= 2
    expected[:, 208:400] /= 2
    np.testing.assert_allclose(swept(image, window_mean, window_px=400, blend="mean"), expected, atol=1e-5)


@pytest.mark.parametrize("scale", [0.4, 2.5])
def test_another_resolution_shifts_nothing(scale):
    down, across = np.sin(np.mgrid[:300, :410] / 10)  # Up to 6 levels from one pixel to the next.
    image = np.dstack([np.rint(127 + 63 * (down + across)).astype(np.uint8)] * 5)
    tiled = swept(image, red_channel, scale, window_px=64, overlap_px=16)
    assert np.abs(tiled - red_channel(image)[..., 0])[3:-3, 3:-3].max() < 3 / 255


@pytest.mark.parametrize(
    ("tta", "turn"), [("flips", lambda a: a[:, ::-1]), ("d4", lambda a: np.rot90(a, 1, (1, 2)))]
)
def test_symmetries_make_a_lopsided_model_even(tta, turn):
    def lopsided(images):
        return np.roll(red_channel(images), (1, 2), (1, 2))

    images, even = noise(2, 20, 30, 3), with_symmetries(lopsided, tta)
    np.testing.assert_allclose(even(turn(images)), turn(even(images)), atol=1e-6)
    np.testing.assert_allclose(with_symmetries(red_channel, tta)(images), red_channel(images), atol=1e-6)
