import shutil

import cv2
import numpy as np
import pytest
from tests.geo.files import photo, read_image, save, save_mosaic, save_tiff

from roadseg.geo.imagery import Imagery
from roadseg.geo.scene import open_scene

PHOTO = photo(200, 240)
JPEG = {"compress": "jpeg", "photometric": "ycbcr", "tiled": True}


def turned_frame(height=200, width=240):
    """Where a scene lies once it has been warped to north up."""
    corners = np.array([[0.15, 0], [1, 0.12], [0.85, 1], [0, 0.88]]) * (width, height)
    return cv2.fillPoly(np.zeros((height, width), np.uint8), [corners.astype(np.int32)], 1) > 0


INSIDE = turned_frame()


def with_collar(pixels, value, inside=INSIDE):
    return np.where(inside[..., None], pixels, pixels.dtype.type(value))


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        *(("float32", value) for value in (-9999, -1, 0, 9999, np.finfo("float32").min)),
        *(("int16", value) for value in (-32768, -100)),
        *(("uint16", value) for value in (0, 65535)),
    ],
)
def test_an_untagged_margin_reads_as_the_tagged_one(tmp_path, dtype, value):
    values = with_collar((PHOTO * (0.0017 if dtype == "float32" else 7.3)).astype(dtype), value)
    pixels, valid = read_image(save_tiff(tmp_path / "a.tif", values))
    assert np.array_equal(pixels, read_image(save_tiff(tmp_path / "b.tif", values, nodata=value))[0])
    assert np.array_equal(valid, INSIDE) and pixels[valid].std() > 40


def test_a_customary_nodata_value_counts_in_one_band_and_one_pixel(tmp_path):
    values = PHOTO * np.float32(0.0017)
    values[50:150:3, 50:150:3, 1] = -9999
    pixels, valid = read_image(save_tiff(tmp_path / "a.tif", values))
    assert np.array_equal(valid, values[..., 1] > 0) and pixels[valid][:, 1].std() > 40


@pytest.mark.parametrize("value", [0, 255])
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_collar_is_found_to_the_pixel(tmp_path, name, value):
    pixels, valid = read_image(save(tmp_path / name, with_collar(PHOTO, value)))
    assert np.array_equal(valid, INSIDE) and np.array_equal(pixels, with_collar(PHOTO, 0))


@pytest.mark.parametrize("form", ["tagged", "untagged", "mosaic", "white picture"])
def test_none_of_a_jpeg_s_collar_is_imagery(tmp_path, form):
    path = save_tiff(
        tmp_path / "a.tif", with_collar(PHOTO, 0), nodata=0 if form == "tagged" else None, **JPEG
    )
    if form == "mosaic":
        path = save_mosaic(tmp_path / "a.vrt", ["a.tif"], *INSIDE.shape)
    elif form == "white picture":
        path = save(tmp_path / "a.jpg", with_collar(PHOTO, 255))
    valid = read_image(path)[1]
    assert not valid[~INSIDE].any() and valid[INSIDE].mean() > 0.9


@pytest.mark.parametrize("value", [0, 255])
def test_roofs_shadows_and_glare_are_imagery(tmp_path, value):
    pixels = PHOTO.copy()
    pixels[70:130, 130:190] = value
    fading = np.clip(np.hypot(*np.ogrid[-100:100, :240]) / 60 - 0.8, 0, 1)[..., None]
    glare = (value + (pixels - np.float32(value)) * fading).round().astype(np.uint8)
    assert read_image(save(tmp_path / "a.png", glare))[1] is None
    # The same picture has fill once the area at its edge ends sharply.
    valid = read_image(save(tmp_path / "a.png", with_collar(pixels, value, fading[..., 0] > 0)))[1]
    assert np.array_equal(valid, fading[..., 0] > 0)


@pytest.mark.parametrize("options", [{}, JPEG])
def test_fill_does_not_depend_on_the_window(tmp_path, options):
    inside = turned_frame(1300, 2300)
    inside[500:800, 900:1200] = False
    path = save_tiff(tmp_path / "a.tif", with_collar(photo(1300, 2300), 0, inside), **options)
    expected = read_image(path)[1]
    assert not expected[~inside].any() and expected[inside].mean() > 0.98
    with open_scene(path, Imagery()) as scene:
        for top, left, height, width in scene.grid.blocks(190):
            valid = scene.read(top, left, height, width)[1]
            assert (
                expected[top : top + height, left : left + width] == (True if valid is None else valid)
            ).all()


@pytest.mark.parametrize(
    ("place", "name", "share"),
    [("massachusetts", "10978945_15", 0.5), ("shanghai", "10391", 0.17), ("vegas", "10223", 0)],
)
def test_real_images_under_another_name(real_data, tmp_path, place, name, share):
    valid = read_image(
        shutil.copy(real_data / "places" / place / "images" / f"{name}.jpg", tmp_path / "a.jpg")
    )[1]
    assert (0 if valid is None else 1 - valid.mean()) == pytest.approx(share, abs=0.01)
