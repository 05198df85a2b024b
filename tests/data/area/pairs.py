"""Read back what a fetch wrote."""

import cv2
import numpy as np
import rasterio
from tests.servers.town import looks_like_road


def read(path):
    """Pixels as HxWxB, and which are valid."""
    with rasterio.open(path) as file:
        return np.moveaxis(file.read(), 0, 2), file.read_masks(1) > 0


def read_pairs(folder):
    paths = sorted((folder / "images").iterdir())
    return [(*read(path), read(folder / "masks" / path.name)[0][..., 0] > 127) for path in paths]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def within_one_pixel(first, second):
    """Along the border, a pixel's neighbour may lie outside, so that is not compared."""
    grown = [cv2.dilate(mask.astype(np.uint8), np.ones((3, 3))) > 0 for mask in (first, second)]
    return not ((first & ~grown[1]) | (second & ~grown[0]))[1:-1, 1:-1].any()


def assert_masks_match_pictures(folder, count):
    pairs = read_pairs(folder)
    assert len(pairs) == count
    for image, valid, mask in pairs:
        assert image.shape[2] == 3 and valid.all() and mask.any()
        assert within_one_pixel(looks_like_road(image), mask)
