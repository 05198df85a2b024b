import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from tests.geo.files import photo, read_image, road, save, save_tiff

from roadseg.geo.imagery import Imagery
from roadseg.geo.scene import open_scene

PHOTO = photo()
GREY = PHOTO[..., 0]
PHOTOMETRIC, ORIENTATION = 262, 274


@pytest.mark.parametrize("step", [np.uint8(1), np.uint16(257), np.float32(1 / 255)])
def test_white_is_zero(tmp_path, step):
    path = save_tiff(tmp_path / "a.tif", (255 - GREY) * step, photometric="MINISWHITE")
    assert np.array_equal(read_image(path)[0], np.dstack([GREY] * 3))


@pytest.mark.parametrize("mode", ["L", "1"])
def test_a_drawing_in_which_white_is_zero(tmp_path, mode):
    path = save(tmp_path / "a.tif", Image.fromarray(road()).convert(mode), tiffinfo={PHOTOMETRIC: 0})
    pixels, valid = read_image(path)
    assert np.array_equal(pixels[..., 0], road()) and valid is None


@pytest.mark.parametrize("value", [0, 9])
def test_an_orientation_that_means_nothing_is_passed_over(tmp_path, capfd, value):
    tifffile.imwrite(tmp_path / "a.tif", PHOTO, extratags=[(ORIENTATION, "H", 1, value)])
    assert np.array_equal(read_image(tmp_path / "a.tif")[0], PHOTO) and not capfd.readouterr().err


@pytest.mark.parametrize("bigtiff", [False, True])
@pytest.mark.parametrize("value", range(2, 9))
def test_a_deep_tiff_is_turned_as_a_picture_is(tmp_path, value, bigtiff):
    tags = [(ORIENTATION, "H", 1, value)]
    tifffile.imwrite(tmp_path / "a.tif", PHOTO * np.uint16(8), extratags=tags, bigtiff=bigtiff)
    shown = Image.fromarray(PHOTO)
    shown.getexif()[ORIENTATION] = value
    with open_scene(tmp_path / "a.tif", Imagery(value_ranges=((0, 2040),) * 3)) as scene:
        assert np.array_equal(
            scene.read(3, 5, 20, 30)[0], np.asarray(ImageOps.exif_transpose(shown))[3:23, 5:35]
        )
