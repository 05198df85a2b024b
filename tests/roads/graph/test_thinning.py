import cv2
import numpy as np
import pytest
from skimage import morphology

from roadseg.roads.graph.thinning import reach, thin


def blobs(width, seed):
    noise = np.random.default_rng(seed).random((150, width))
    return (cv2.GaussianBlur(noise, (0, 0), 1 + 2 * seed) > 0.5).astype(np.uint8)


@pytest.mark.parametrize(("width", "seed"), [(63, 0), (64, 1), (65, 2), (200, 3)])
def test_equals_the_published_algorithm(width, seed):
    mask = blobs(width, seed)
    assert np.array_equal(thin(mask, 100), morphology.thin(mask))


def test_far_cells_have_no_effect():
    mask, margin = blobs(200, 3), reach(3)
    assert np.array_equal(thin(mask, 3)[:, 50 + margin :], thin(mask[:, 50:], 3)[:, margin:])
